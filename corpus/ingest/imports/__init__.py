"""Alignments made elsewhere, turned into the same records as our own."""
