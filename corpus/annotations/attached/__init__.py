"""Attach people's tables and tiers to speakers, passages, sentences, words and word types."""
