"""The likelihood, fits, bounds, the batched solver and the runner."""
