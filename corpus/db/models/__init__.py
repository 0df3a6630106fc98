"""The tables behind the views. The migrations make them, and a test holds the two equal."""
