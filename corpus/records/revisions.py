"""The digest that names the content of a passage: its recording's, and its text's."""

import hashlib


def revision(audio: bytes | None, *others: bytes) -> str:
    """A revision, from the digests of its files. The audio's stays legible, for `audio_digest`."""
    rest = hashlib.sha256(b"".join(others)).hexdigest()
    return f"{audio.hex()}+{rest}" if audio else rest


def audio_digest(revision: str) -> str | None:
    """The digest that a revision's recording had when it was stored."""
    audio, has_audio, _ = revision.partition("+")
    return audio if has_audio else None


def content_digest(revision: str) -> str:
    """The digest of a revision's text, or of its imported words."""
    return revision.rpartition("+")[2]
