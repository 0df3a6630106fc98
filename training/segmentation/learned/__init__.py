"""Boundary models that learn from words and prosody together."""
