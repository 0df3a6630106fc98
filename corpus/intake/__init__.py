"""Files into the corpus: what `ingest` and `import` share, and `ingest` itself."""
