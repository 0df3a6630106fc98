"""Read the examples of a frozen version of a dataset."""

import heapq
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, groupby
from typing import TYPE_CHECKING, Any

from corpus.db.connection import Connection
from corpus.db.examples import content_blocks, example_batches, picked_content
from corpus.errors import UsageError
from corpus.records.examples import SPLITS, Example, Part, fields_of
from corpus.records.rows import Rows

if TYPE_CHECKING:
    import pandas
    import pyarrow


@dataclass(frozen=True)
class Version:
    connection: Connection = field(repr=False, compare=False)
    name: str
    version: int
    holds: str
    split_by: str
    hash: str
    details: dict[str, Any] = field(repr=False)
    id: int = field(repr=False)

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"

    @property
    def task(self) -> str:
        """What the labels say: `emphasis`, `boundaries`, `compression`, `gaze` or `tagging`."""
        return str(self.details["task"])

    @property
    def fields(self) -> dict[str, str]:
        """The fields of an example, each with its type."""
        numbers = [*self.details.get("scores", ()), *self.details.get("measures", ())]
        carried = {each["name"]: f"[{each['type']}]" for each in self.details.get("columns", ())}
        return fields_of(self.holds, self.task, numbers) | carried

    @property
    def columns(self) -> dict[str, bool]:
        """The fields that are further columns of the view `words`, each with whether it was asked for."""
        return {each["name"]: each["asked"] for each in self.details.get("columns", ())}

    @property
    def clips(self) -> tuple[float, float] | None:
        """The shortest and longest length of an example in seconds, if the examples were cut as clips."""
        lengths = self.details.get("selection", {}).get("clips")
        return (lengths[0], lengths[1]) if lengths else None

    @property
    def layout(self) -> int:
        """The layout of exports that was current when the version was frozen, which it keeps."""
        return int(self.details.get("layout", 1))

    @property
    def splits(self) -> Rows:
        """The sizes and label rates, with a row for each split."""
        return Rows.of(self.details["splits"])

    def examples(self, split: str | None = None) -> Iterator[Example]:
        """Stream the examples of a split, or of all splits, in a fixed order."""
        if self.holds == "passages":
            return (_joined(sentences) for _, _, sentences in self.by_passage(split))
        blocks = content_blocks(self.connection, self.id, *self.span(split))
        return (json.loads(line) for block in blocks for line in block.splitlines())

    def pick(self, split: str, places: Sequence[int]) -> Iterator[Example]:
        """Stream the sentences at these places of a split, counted from 0, in this order."""
        first, _ = self.span(split)
        return map(json.loads, picked_content(self.connection, self.id, [first + place for place in places]))

    def lines(self, split: str | None = None) -> Iterator[bytes]:
        """Stream the examples as blocks of JSON Lines."""
        if self.holds == "passages":
            return (json_line(example).encode() + b"\n" for example in self.examples(split))
        return content_blocks(self.connection, self.id, *self.span(split))

    def parts(
        self, *, audio: bool = False, phones: bool = False, stress: bool = False, padding_s: float = 0
    ) -> Iterator[Part]:
        from corpus.datasets.parts import read_parts

        return read_parts(
            self, audio, ("stressed phone" if stress else "phone") if phones else None, padding_s
        )

    def to_arrow(self, split: str | None = None) -> "pyarrow.Table":
        """Return the examples of a split, or of all splits, as an Arrow table."""
        from corpus.formats.exports.parquet import to_table

        return to_table(self.lines(split), self.fields)

    def to_pandas(self, split: str | None = None) -> "pandas.DataFrame":
        """Return the examples of a split, or of all splits, as a data frame. It needs pandas."""
        from corpus.records.rows import as_pandas

        return as_pandas(self.to_arrow(split))

    def span(self, split: str | None) -> tuple[int, int]:
        """Return the numbers of a split's first and last sentence."""
        sizes = [each["sentences"] for each in self.details["splits"]]
        if split is None:
            return 1, sum(sizes)
        if split not in SPLITS:
            raise UsageError(f"there is no split {split!r}; the splits are {', '.join(SPLITS)}")
        return sum(sizes[: SPLITS.index(split)]) + 1, sum(sizes[: SPLITS.index(split) + 1])

    def spoken_spans(self, split: str | None) -> list[tuple[int, int]]:
        """Return a split's span, and that of its repeated sentences, which only exports of speech hold."""
        if "spoken_splits" not in self.details:
            return [self.span(split)]
        sizes = [each["duplicates_dropped"] for each in self.details["splits"]]
        first, last = (0, len(SPLITS)) if split is None else (SPLITS.index(split), SPLITS.index(split) + 1)
        texts = self.span(None)[1]
        return [self.span(split), (texts + sum(sizes[:first]) + 1, texts + sum(sizes[:last]))]

    def by_passage(self, split: str | None) -> Iterator[tuple[int, list[int], list[Example]]]:
        """Yield each passage of a split: its number in the version, and its sentences' ids and content."""
        read = partial(example_batches, self.connection, "source, sentence_id, content", self.id)
        streams = [chain.from_iterable(read(*span)) for span in self.spoken_spans(split)]
        for source, group in groupby(heapq.merge(*streams), lambda row: row[0]):
            rows = list(group)
            yield source, [row[1] for row in rows], [json.loads(row[2]) for row in rows]


json_line = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def _joined(sentences: list[Example]) -> Example:
    """Join a passage's sentences into one example. Its labels mark the last word of each sentence."""
    passage = dict(sentences[0])
    for name, value in passage.items():
        if isinstance(value, list):
            passage[name] = [entry for sentence in sentences for entry in sentence[name]]
    boundaries = []
    for sentence in sentences:
        last = max(index for index, is_word in enumerate(sentence["is_word"]) if is_word)
        boundaries += [int(index == last) for index in range(len(sentence["tokens"]))]
    timed = [sentence for sentence in sentences if sentence["start_s"] is not None]
    speakers = [sentence["speaker"] for sentence in sentences for _ in sentence["tokens"]]
    return passage | {
        "id": passage["id"].rpartition("_")[0],
        "speaker": passage["speaker"] if len(set(speakers)) == 1 else None,
        "start_s": min((sentence["start_s"] for sentence in timed), default=None),
        "end_s": max((sentence["end_s"] for sentence in timed), default=None),
        "text": " ".join(sentence["text"] for sentence in sentences),
        "labels": boundaries,
        "emphatic": passage["labels"],
        "speakers": speakers,
    }
