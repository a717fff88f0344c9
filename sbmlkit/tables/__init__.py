"""Any user's table into one tidy form, and tables out."""
