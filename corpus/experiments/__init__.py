"""Experiments and their trials, as the corpus stores them."""
