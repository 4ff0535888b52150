"""Speed, memory and fit, measured beside the peers. Run ``python -m benchmarks`` for the list."""
