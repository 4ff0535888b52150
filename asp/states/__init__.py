"""Steady states by MaxSAT, which chooses the states and encodes no rules."""
