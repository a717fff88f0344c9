"""Sites given their parents: the motifs, their compiled integration and the compiled costs of a fit."""
