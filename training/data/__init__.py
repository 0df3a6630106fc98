"""Examples to train on: where they come from, their batches, and what a model has seen of them."""
