"""Files of models and graphs."""
