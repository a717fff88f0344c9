"""Files out: result folders, figures, reports, SBML, PEtab and COMBINE."""
