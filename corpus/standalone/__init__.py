"""Align recordings, and give the results as files or Python values, with no database."""
