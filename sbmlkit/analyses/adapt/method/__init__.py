"""ADAPT: parameters re-estimated segment by segment, for an ensemble of draws of the data."""
