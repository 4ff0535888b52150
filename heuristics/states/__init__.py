"""Steady states by annealing, which chooses the states and leaves the rules for afterwards."""
