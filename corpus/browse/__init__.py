"""What `show` and the explorer read of the corpus."""
