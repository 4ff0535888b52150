"""The one workflow, its stages and its result folders."""
