"""The corpus as it is now, written out as flat tables or as TextGrids."""
