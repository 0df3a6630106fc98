"""Plain records, which every other package may use."""
