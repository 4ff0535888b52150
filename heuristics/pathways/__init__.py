"""`--method conflicts`: networks built from pathways and their conflicts."""
