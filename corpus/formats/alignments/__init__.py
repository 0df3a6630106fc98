"""Files of timed words that other tools write."""
