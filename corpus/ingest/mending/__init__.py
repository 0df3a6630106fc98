"""Mend wrong words of a stored text, and align their sentences again."""
