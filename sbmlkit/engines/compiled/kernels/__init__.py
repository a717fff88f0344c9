"""The Numba code of the compiled engine. It is compiled once, and serves every model."""
