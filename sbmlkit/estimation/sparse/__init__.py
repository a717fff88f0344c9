"""Jacobians whose cost follows their non-zeros: a row holds only the parameters that can reach it."""
