"""The methods of the four papers. They know nothing of each other, of files or of plots."""
