"""The compiled engine: machine code for each model, and one BDF integrator for all of them."""
