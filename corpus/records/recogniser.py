"""What `ingest` and `align` ask of a speech recogniser. Loading such a model is not the corpus's concern."""

from pathlib import Path
from typing import Protocol


class Recogniser(Protocol):
    """It should load its weights only when it is first used, since every text may be known already."""

    @property
    def name(self) -> str:
        """The model's name, which differs wherever its texts might."""

    def transcribe(self, audio: Path, language: str) -> str:
        """Return what is said, with punctuation. It is empty if nothing is."""

    def language_of(self, audio: Path) -> str | None:
        """Return the code of the language that the recording opens in, if the model can tell."""
