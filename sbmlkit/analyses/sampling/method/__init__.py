"""The posterior density without bounds, its chains, and its separate modes."""
