"""Helpers that know nothing of speech or of the database."""
