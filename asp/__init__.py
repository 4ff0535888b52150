"""The exact engine: facts for the encodings, the clingo driver, refinement, conflicts and SAT."""
