"""PEtab v1 and v2: one module for each table."""
