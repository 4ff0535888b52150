"""The heuristic stage: a module for each search, with a class `Search`."""
