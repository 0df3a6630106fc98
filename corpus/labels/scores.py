"""The score behind a word's label: its prominence, or under the paper's method its level."""

import math
from typing import NamedTuple

from corpus.labels.recipe import TOP_LEVEL, TOP_PROMINENCE


class Scale(NamedTuple):
    name: str
    least: int
    most: int


LEVEL = Scale("level", 1, TOP_LEVEL)
PROMINENCE = Scale("prominence", 0, TOP_PROMINENCE)


class Score(NamedTuple):
    scale: Scale
    value: float

    @property
    def text(self) -> str:
        """Format the score.

        Prominence is rounded down, so that a plain word never seems to reach the cutoff.
        """
        if self.scale == LEVEL:
            return str(self.value)
        return f"{math.floor(round(self.value * 100, 6)) / 100:.2f}"

    def __str__(self) -> str:
        return f"{self.scale.name} {self.text}"


def score_of(level: int | None, prominence: float | None) -> Score | None:
    """Return the score that set a word's label. Both methods give levels, but only one gives prominence."""
    if prominence is not None:
        return Score(PROMINENCE, prominence)
    return Score(LEVEL, level) if level else None
