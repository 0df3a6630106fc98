"""Which recording a file holds, and which passage of which book that is."""
