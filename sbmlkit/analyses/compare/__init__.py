"""`compare`: which of several models the same data support."""
