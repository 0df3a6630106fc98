"""Speech recognition, for recordings that have no transcript."""
