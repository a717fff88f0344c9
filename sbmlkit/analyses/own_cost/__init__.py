"""Fits and bounds for a user's own cost."""
