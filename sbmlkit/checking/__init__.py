"""`check`: what any analysis would refuse in a problem."""
