"""Frozen, versioned datasets: making them, reading them and exporting them."""
