"""A first PEtab problem from a model and a spreadsheet, with a record of what was matched and assumed."""
