"""`deconvolve`: transcription rates by SPLINDID."""
