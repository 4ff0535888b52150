"""Monte Carlo tree search over interactions."""
