"""`sensitivity`: which parameter matters to which output, and when."""
