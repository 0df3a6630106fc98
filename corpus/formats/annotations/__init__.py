"""Read the tables and tiers that people attach to a corpus."""
