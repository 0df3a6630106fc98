"""What `emphora.align` returns, and `emphora align` writes. Fields are named as the views' columns are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, overload

from corpus.records.rows import Rows
from corpus.records.timing import Phone, Span


class Word(NamedTuple):
    """A word of the text. An `unspoken` word has no times, and only an `aligned` one has a prominence."""

    word: str
    start_s: float | None
    end_s: float | None
    status: str
    confidence: float | None
    prominence: float | None
    emphatic: bool | None
    speaker: str | None
    position: int
    sentence: int
    punctuation: str
    spoken: str | None
    guessed: bool
    phones: tuple[Phone, ...]


class SpokenSentence(NamedTuple):
    """A sentence as it is printed, with its words. It has no times if none of them was spoken."""

    text: str
    speaker: str | None
    start_s: float | None
    end_s: float | None
    words: list[Word]


class NotedEvent(NamedTuple):
    """A mark or timestamp of the text, such as `(laughs)`. `position` is that of the word before it."""

    kind: str
    text: str
    start_s: float | None
    end_s: float | None
    speaker: str | None
    position: int


@dataclass(frozen=True)
class AlignedSpeech(Sequence[Word]):
    """The words of one recording, in the text's order. `unmatched` is speech that the text does not hold."""

    sentences: list[SpokenSentence]
    unmatched: list[Span]
    duration_s: float
    events: Sequence[NotedEvent] = ()

    @cached_property
    def words(self) -> list[Word]:
        """Every word of the text. Indexing and iterating give the same words."""
        return [word for sentence in self.sentences for word in sentence.words]

    def rows(self) -> Rows:
        """Return a row for each word, with its phones' symbols as one text."""
        rows = [(*word[:-1], " ".join(phone.symbol for phone in word.phones)) for word in self.words]
        return Rows(Word._fields, rows)

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[Word]:
        return iter(self.words)

    @overload
    def __getitem__(self, index: int) -> Word: ...
    @overload
    def __getitem__(self, index: slice) -> list[Word]: ...
    def __getitem__(self, index: int | slice) -> Word | list[Word]:
        return self.words[index]
