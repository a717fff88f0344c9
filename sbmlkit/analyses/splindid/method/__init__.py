"""SPLINDID: the transcription rate behind an mRNA time course, as the exponential of a spline."""
