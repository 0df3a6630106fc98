"""Printed text to sentences, tokens, spoken forms and pronunciations."""
