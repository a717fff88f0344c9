"""`sample`: the posterior of a problem."""
