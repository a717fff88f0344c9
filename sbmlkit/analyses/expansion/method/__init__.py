"""Layered expansion of a core model across a phosphoproteome (Lövfors et al. 2023)."""
