"""What the readers of alignments return, whatever the format."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from corpus.records.timing import Phone, Span


class ImportedWord(NamedTuple):
    """`label` is as the file has it, with any punctuation. A word has both its times or neither."""

    label: str
    start_s: float | None = None
    end_s: float | None = None
    speaker: str | None = None
    confidence: float | None = None
    phones: tuple[Phone, ...] = ()
    trusted: bool = True


@dataclass(frozen=True, slots=True)
class TimedText:
    """The words of one recording. `name` is None where the file does not name it."""

    words: list[ImportedWord]
    name: str | None = None
    duration_s: float = 0.0
    text: str | None = None  # the punctuated text, where the file has it apart from the words
    language: str | None = None
    unmatched: Sequence[Span] = ()
    separate_channels: bool = False  # each speaker has their own, so talking at once does no harm
    encoding: str | None = None  # of its file, unless that was Unicode
