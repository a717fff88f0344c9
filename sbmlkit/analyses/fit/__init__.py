"""`fit`: the best parameter values."""
