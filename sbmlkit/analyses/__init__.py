"""One folder for each analysis. They do not import each other."""
