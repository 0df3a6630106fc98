"""The formats that datasets and tables are written in."""
