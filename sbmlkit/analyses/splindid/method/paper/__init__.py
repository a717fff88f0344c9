"""The published recipe, for `--paper`."""
