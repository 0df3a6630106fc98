"""Files of text with a label for each token."""
