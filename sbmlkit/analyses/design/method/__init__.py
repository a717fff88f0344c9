"""The expected fall in a variance, and the choice of a set of measurements."""
