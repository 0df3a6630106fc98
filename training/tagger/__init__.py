"""The model that gives each token a label, for emphasis, compression or any other task."""
