"""Advance a model through time or to its steady state, for a batch of members."""
