"""The examples of a dataset, as its readers give them and its writers take them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from corpus.records.timing import Phone, Span

SPLITS = ("train", "dev", "test")
# A version always exports the same bytes, so a change to an export or a card raises this number, and
# applies only to versions frozen from then on.
LAYOUT = 2

Example = dict[str, Any]

# A type in brackets is a list with an entry per token.
_ORIGIN = dict.fromkeys(
    ("id", "split", "book", "passage", "chapter", "speaker", "genre", "language"), "string"
)
_LABELLED = {"text": "string", "tokens": "[string]", "is_word": "[bool]", "labels": "[int64]"}
_SPOKEN = {
    "levels": "[int64]",
    "syllables": "[int64]",
    "status": "[string]",
    "spoken": "[string]",
    "starts": "[float64]",
    "ends": "[float64]",
    "corrected": "[bool]",
}
_SENTENCE = _ORIGIN | {"start_s": "float64", "end_s": "float64"} | _LABELLED | _SPOKEN
_FIELDS = {
    "sentences": _SENTENCE,
    "passages": _SENTENCE | {"emphatic": "[int64]", "speakers": "[string]", "excluded": "[bool]"},
    "text": {"id": "string", "split": "string", "document": "string"} | _LABELLED,
}


def fields_of(holds: str, task: str, measures: Sequence[str] = ()) -> dict[str, str]:
    return _FIELDS[holds] | dict.fromkeys(["reading_ms"] if task == "gaze" else measures, "[float64]")


class Audio(NamedTuple):
    """A recording: where it was when the dataset was frozen, and where the same bytes are now."""

    named: str
    path: Path
    rate: int
    channels: int
    delay_s: float = 0.0  # in a video, the silence before the sound starts


class Sound(NamedTuple):
    """How clips are written: the rate in Hz, the padding in seconds and the loudness in LUFS, where set."""

    sample_rate: int | None = None
    padding: float | None = None
    loudness: float | None = None


@dataclass(frozen=True)
class Part:
    """The sentences of one passage that are in one split, each with its phones if they were asked for.

    `origin` is enough to make the same part again. `columns` is as in `Examples`. `padded` has the spans
    of the spoken sentences, by index, with any padding that was asked for.
    """

    split: str
    key: str
    origin: str
    duration_s: float
    audio: Audio | None
    sentences: list[Example]
    phones: list[list[Phone]]
    columns: Mapping[str, bool] = field(default_factory=dict)
    syllables: list[list[Phone]] = field(default_factory=list)
    padded: Mapping[int, Span] = field(default_factory=dict)


class Examples(Protocol):
    @property
    def fields(self) -> dict[str, str]: ...

    @property
    def columns(self) -> dict[str, bool]:
        """The fields that are further columns of `words`, each with whether it was asked for by name."""

    @property
    def layout(self) -> int: ...

    def lines(self, split: str) -> Iterator[bytes]:
        """A split's examples as JSON Lines, some thousands at a time."""

    def examples(self, split: str) -> Iterator[Example]: ...

    def parts(
        self, *, audio: bool = False, phones: bool = False, stress: bool = False, padding_s: float = 0
    ) -> Iterator[Part]: ...


class ExampleWord(NamedTuple):
    text: str
    spoken: str
    start_s: float
    end_s: float
    emphatic: int | None
    level: int | None
    prominence: float | None = None


def timed_words(sentence: Example) -> list[ExampleWord]:
    columns = (sentence[name] for name in ("tokens", "spoken", "starts", "ends", "labels", "levels"))
    rows = zip(*columns, sentence.get("prominence", [None] * len(sentence["tokens"])), strict=True)
    return [
        ExampleWord(text, spoken or text, start, *rest)
        for text, spoken, start, *rest in rows
        if start is not None
    ]


def timed_values(sentence: Example, name: str) -> list[Any]:
    """Return a list's entry for each of the sentence's `timed_words`."""
    return [
        value for value, start in zip(sentence[name], sentence["starts"], strict=True) if start is not None
    ]


def as_label(value: Any) -> str:
    """Write a value for a format that has only text. A flag is 1 or 0, as emphasis is."""
    return str(int(value) if isinstance(value, bool) else value)


def is_word(token: str) -> bool:
    return any(map(str.isalnum, token))


@dataclass(frozen=True, slots=True)
class LabelledSentence:
    """A label may be missing. `reading_ms` stands in for the labels until they are made from it."""

    tokens: list[str]
    labels: list[int | None]
    text: str | None = None
    document: str | None = None
    reading_ms: list[float | None] | None = None


class LabelledText(NamedTuple):
    """`unusable` has the place of each compression that is not its sentence with words deleted."""

    task: str
    sentences: list[LabelledSentence]
    unusable: tuple[str, ...] = ()
    annotators: int = 1


_NAMED_LABELS = {"true": 1, "false": 0, "keep": 1, "delete": 0, "del": 0, "_": None, "na": None, "none": None}


def parse_label(value: object) -> int | None:
    """A class from 0 up, or None for a token that has none. ValueError for anything else."""
    text = str(value).lower()
    if text in _NAMED_LABELS or text == "-100":  # -100 is how PyTorch is told to pass over a token
        return _NAMED_LABELS.get(text)
    if not (number := re.fullmatch(r"(\d{1,6})(\.0*)?", text)):
        raise ValueError(f"{str(value)[:30]!r} is not a label; use 0, 1, ..., or _ for none")
    return int(number[1])
