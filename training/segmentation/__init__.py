"""Find where sentences end in speech, from its words and prosody."""
