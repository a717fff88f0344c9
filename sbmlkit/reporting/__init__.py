"""The report frame, and the figures and findings that several analyses show."""
