"""Decoding recordings."""
