"""Rules, networks, knowledge, evidence, studies and results, as immutable data."""
