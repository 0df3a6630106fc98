"""Books, pages, subtitles and transcripts, read as running text."""
