"""Gradients by running backwards through the steps that the compiled engine took."""
