"""From the cells of a file to described values. A value is described by its row and its column together.

1. `sheets` picks the sheets, `blocks` finds the tables on each, and `header_rows` their headers.
2. `quantities` moves units into the headers, and errors into columns.
3. `roles` picks the columns that describe rows, and `rows` reads them.
4. `columns` holds the headers of the others, which `headers` takes apart. From them `placing` takes times and
   samples, `naming` names and conditions, and `pairing` the errors of each value.
5. `pooling` refuses what would be pooled unseen.
6. `points` takes a block through steps 2 to 5, and `joining` makes one frame of all blocks.
"""
