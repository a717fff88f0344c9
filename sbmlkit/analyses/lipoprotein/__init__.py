"""`lipoprotein`: serum lipids regressed on lipoprotein fractions."""
