"""The kinds of evidence, as immutable data: a module each, with its rows and its block."""
