"""Token patterns as SQL over the blocks."""
