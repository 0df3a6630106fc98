"""Outside file formats, one to a module."""
