"""Fits and bounds for a sum of squares, with constraints, that a user computes from the predictions."""
