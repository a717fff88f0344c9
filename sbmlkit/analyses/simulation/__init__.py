"""`simulate` and `timecourse`."""
