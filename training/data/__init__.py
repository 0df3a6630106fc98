"""What every model shares: sources of examples, batches, fingerprints of seen text, and model folders."""
