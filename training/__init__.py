"""Train taggers on frozen datasets, and label new text with them."""
