"""Recordings to samples, pitch and energy."""

AUDIO_SUFFIXES = (".mp3", ".m4a", ".m4b", ".aac", ".flac", ".ogg", ".oga", ".opus", ".wav", ".aif", ".aiff")
