"""The commands, by subject. They import nothing heavy at the top, so that --help stays quick."""
