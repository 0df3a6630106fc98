"""Annotation tasks: a question that several people answer, blind, one sentence at a time."""
