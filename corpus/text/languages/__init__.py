"""What is particular to one language or another."""
