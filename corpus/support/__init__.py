"""Plumbing that knows nothing of speech: atomic files, hashing, compiling and worker pools."""
