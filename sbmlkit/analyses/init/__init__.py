"""`init`: a PEtab problem from a model and a spreadsheet."""
