"""From the cells of a file to described values. A value is described by its row and its column together.

`blocks` finds the tables in a file, `header_rows` their headers, and `quantities` their units. `roles`
picks the columns that describe rows, and `rows` reads them. `columns` holds the headers of the others, from
which `placing` takes times and samples, `naming` names and conditions, and `pairing` the errors of each
value. `points` puts all together, after `pooling` has refused what would be pooled unseen.
"""
