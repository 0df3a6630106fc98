"""Take recordings with their texts, or alignments made elsewhere, into the corpus."""
