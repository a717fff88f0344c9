"""`design`: what to measure next."""
