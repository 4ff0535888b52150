"""Tables of evidence: a module per kind, and what they share."""
