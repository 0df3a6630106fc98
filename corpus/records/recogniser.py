"""What `ingest` and `align` ask of a speech recogniser. Loading such a model is not the corpus's concern."""

import hashlib
from pathlib import Path
from typing import NamedTuple, Protocol

from corpus.errors import EmphoraError


class RecogniserError(EmphoraError):
    """The recogniser cannot be loaded. No recording is at fault, and the next would fail as well."""


class Recognition(NamedTuple):
    """The text that a recogniser wrote for a recording, when it was told to expect this language."""

    text: str
    recogniser: str
    language: str

    @property
    def digest(self) -> bytes:
        """It stands in for that of a text file, and differs from that of a file with the same words."""
        return hashlib.sha256("\0".join(self).encode()).digest()


class Recogniser(Protocol):
    """It should load its weights only when it is first used, since every text may be known already."""

    @property
    def name(self) -> str:
        """The model's name, which differs wherever its texts might."""

    @property
    def is_named(self) -> bool:
        """True if the user chose this model, so that another's text will not do in its place."""

    def transcribe(self, audio: Path, language: str) -> str:
        """Return what is said, with punctuation. It is empty if nothing is."""

    def language_of(self, audio: Path) -> str | None:
        """Return the code of the language that the recording opens in, if the model can tell."""
