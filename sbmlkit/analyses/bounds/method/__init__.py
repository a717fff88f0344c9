"""Profile-likelihood intervals of a PEtab problem's parameters and predictions."""
