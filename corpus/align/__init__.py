"""Forced alignment: finding where each word of a text was spoken."""
