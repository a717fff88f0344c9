"""`export`: COMBINE archives."""
