"""Errors, budgets, progress, checkpoints and executors: what every layer may use."""
