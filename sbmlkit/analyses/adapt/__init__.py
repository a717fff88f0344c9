"""`adapt`: parameters that drift over time."""
