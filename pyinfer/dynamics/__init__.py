"""What a model does in the long run: trap space, synchronous and multi-level kernels."""
