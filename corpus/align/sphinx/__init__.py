"""What is particular to pocketsphinx's acoustic model and decoder."""
