"""How English words, numbers and abbreviations are read aloud."""
