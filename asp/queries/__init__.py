"""What is asked of all models at once: fits, counts, conflicts, minima and missing edges."""
