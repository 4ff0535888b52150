"""The genetic search over rules, and the sampler that shares its annealer."""
