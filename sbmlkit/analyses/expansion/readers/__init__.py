"""The tables that an expansion reads."""
