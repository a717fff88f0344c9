"""`predict`: what the members do in any condition, under changes, and past the data."""
