"""Sources whose labels are changed as they are read: into grades of prominence, or shuffled as a control."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from corpus.errors import EmphoraError
from corpus.records.examples import Example
from training.data.sources import Source

Labels = list[int | None]

# A plain word is of the higher grade from the first of these, and an emphatic one from the second.
_HIGHER_FROM = (0.5, 1.8)


class Grades(NamedTuple):
    """The prominence that each class stands for. A word is emphatic from the class `emphatic_from` up."""

    values: Sequence[float]
    emphatic_from: int


@dataclass(frozen=True)
class Relabelled:
    source: Source
    labels_of: Callable[[Example], Labels]

    @property
    def hash(self) -> str:
        return self.source.hash

    @property
    def task(self) -> str:
        return self.source.task

    @property
    def holds(self) -> str:
        return self.source.holds

    def __str__(self) -> str:
        return str(self.source)

    def examples(self, split: str) -> Iterator[Example]:
        return map(self._relabel, self.source.examples(split))

    def pick(self, split: str, places: Sequence[int]) -> Iterator[Example]:
        return map(self._relabel, self.source.pick(split, places))

    def _relabel(self, example: Example) -> Example:
        return {**example, "labels": self.labels_of(example)}


def graded(source: Source) -> tuple[Source, Grades]:
    """Divide the plain and the emphatic words each into two classes, by their prominence."""
    sums, counts = np.zeros((2, 4))
    for example in source.examples("train"):
        for grade, score in zip(_grades(example), _scores(example), strict=True):
            if grade is not None and score is not None:
                sums[grade] += score
                counts[grade] += 1
    if not counts.any():
        raise EmphoraError(
            f"{source} has no prominence to learn; make it with `dataset create NAME --run prominence`"
        )
    means = np.where(counts, sums / np.maximum(counts, 1), [0, 1, 1.5, 2])
    return Relabelled(source, _grades), Grades(means.round(4).tolist(), 2)


def shuffled(source: Source) -> Source:
    """Shuffle the labels within each sentence, the same way each time. Only their share stays."""

    def labels_of(example: Example) -> Labels:
        labels: Labels = list(example["labels"])
        places = [
            index for index, label in enumerate(labels) if label is not None and example["is_word"][index]
        ]
        random = np.random.default_rng(zlib.crc32(" ".join(example["tokens"]).encode()))
        for place, other in zip(places, random.permutation(places).tolist(), strict=True):
            labels[place] = example["labels"][other]
        return labels

    return Relabelled(source, labels_of)


def _scores(example: Example) -> Sequence[float | None]:
    return example.get("prominence") or [None] * len(example["labels"])


def _grades(example: Example) -> Labels:
    return [
        None if label is None else 2 * label + ((score or 0) >= _HIGHER_FROM[label])
        for label, score in zip(example["labels"], _scores(example), strict=True)
    ]
