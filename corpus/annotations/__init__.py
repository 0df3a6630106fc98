"""What people say about the corpus: their corrections, and columns of their own."""
