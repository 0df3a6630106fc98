"""Emphasis labels from word timing."""
