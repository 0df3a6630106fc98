"""The explorer: the corpus in a browser. Pages are rendered here, from what the Python API gives."""
