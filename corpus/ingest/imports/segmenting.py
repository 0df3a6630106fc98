"""What `import` asks of a model that finds sentences. Training such a model is not the corpus's concern."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from corpus.records.timed import ImportedWord


class SentenceFinder(Protocol):
    """It is pickled for each worker, so it should load its weights only when it is first used."""

    @property
    def identity(self) -> Mapping[str, str]:
        """For the run's recipe: it differs wherever the sentences might."""

    def sentence_ends(self, words: Sequence[ImportedWord], audio: Path | None = None) -> list[int]:
        """For each word of a recording, 1 if a sentence ends with it."""
