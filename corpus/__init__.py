"""Emphora: a corpus of word timing and emphasis."""
