"""`emphora refine`: re-time a corpus as people have timed a part of it."""
