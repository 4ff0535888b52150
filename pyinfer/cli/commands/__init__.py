"""One module per command. They import nothing heavy at the top, so that --help stays quick."""
