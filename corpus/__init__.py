"""Emphora: a corpus of word timing and emphasis."""

from pathlib import Path
from typing import TYPE_CHECKING

from corpus.errors import EmphoraError, UsageError

if TYPE_CHECKING:
    from corpus.api import Corpus

__all__ = ["EmphoraError", "UsageError", "open"]


def open(db: str | Path | None = None) -> "Corpus":
    """Open the corpus in a folder or at a postgresql:// URL; by default EMPHORA_DB, or the user's own."""
    from corpus.api import Corpus
    from corpus.db.server import resolve

    return Corpus(resolve(db))
