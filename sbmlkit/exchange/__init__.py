"""PEtab, plain SBML, SED-ML and COMBINE out."""
