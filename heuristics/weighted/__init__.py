"""Gradient descent and annealing over weighted rules."""
