"""Token patterns, parsed and turned into automata."""
