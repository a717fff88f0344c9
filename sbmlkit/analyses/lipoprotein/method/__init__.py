"""Hierarchical Bayesian regression of serum lipids on lipoprotein fractions (Sysi-Aho et al. 2007)."""
