"""A study as a logic program: the guess of a model, its facts and the solvers."""
