"""How well a model's behaviour matches the evidence."""
