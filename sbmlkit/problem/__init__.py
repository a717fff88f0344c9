"""Files in: SBML, PEtab and users' tables, read and validated."""
