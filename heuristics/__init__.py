"""Searches for the best partial fit."""
