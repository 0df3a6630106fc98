"""How each genre and each speaker reads: scores, speaking rate and emphasis."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from corpus.db.blocks import AMOUNT_SCALE
from corpus.db.connection import Connection, reading
from corpus.db.voices import read_voice_totals, voices_fingerprint
from corpus.labels.scores import LEVEL, PROMINENCE

PROMINENCE_BINS = 20

_MOST_KEPT = 8
_LEAST_COUNTED = 0.8
_counted: dict[tuple[str, str | None], dict[str, list["VoiceSummary"]]] = {}


@dataclass(frozen=True)
class VoiceSummary:
    """How a genre or a speaker reads, with people's corrections.

    Each word counts by the score behind its label: in `prominence`, which has a count for each tenth of a
    point, or under the paper's method in `levels`.
    """

    name: str | None
    levels: list[int]
    prominence: list[int]
    emphatic: int
    syllables: int
    counted_share: float  # of the timed words, those whose syllables are known
    seconds: float  # within sentences, with their pauses

    @property
    def words(self) -> int:
        return sum(self.levels) + sum(self.prominence)

    @property
    def emphatic_share(self) -> float:
        return self.emphatic / max(self.words, 1)

    @property
    def syllables_per_s(self) -> float | None:
        """None where so many words have no count that the rate would mislead."""
        return self.syllables / self.seconds if self.counted_share >= _LEAST_COUNTED else None


def read_voices(connection: Connection, run: str | None = None) -> dict[str, list[VoiceSummary]]:
    """Return the voices by `genre` and by `speaker`, those with the most words first."""
    with reading(connection, run):
        key = connection.info.dsn, voices_fingerprint(connection)
        if (found := _counted.get(key)) is None:
            found = _count(connection)
            if len(_counted) >= _MOST_KEPT:
                _counted.clear()
            _counted[key] = found
    return {by: voices.copy() for by, voices in found.items()}


def _count(connection: Connection) -> dict[str, list[VoiceSummary]]:
    rows = read_voice_totals(connection)
    sums: dict[str, defaultdict[str | None, Any]] = {"genre": defaultdict(int), "speaker": defaultdict(int)}
    for genre, speaker, levels, prominence, syllables, emphatic, seconds in rows:
        counts = np.bincount(np.frombuffer(levels, np.uint8), minlength=LEVEL.most + 1)[1:]
        scores = np.frombuffer(prominence, ">i4")[1::2]
        bins, _ = np.histogram(scores, PROMINENCE_BINS, (0, PROMINENCE.most * AMOUNT_SCALE))
        by_word = np.frombuffer(syllables, np.uint8)
        spoken = by_word.sum(), np.count_nonzero(by_word), len(by_word)
        amounts = np.array([*counts, *bins, emphatic, *spoken, seconds])
        sums["genre"][genre] += amounts
        sums["speaker"][speaker] += amounts
    return {
        by: sorted((_voice(*each) for each in named.items()), key=lambda v: (-v.words, v.name or ""))
        for by, named in sums.items()
    }


def _voice(name: str | None, amounts: Any) -> VoiceSummary:
    *counts, emphatic, syllables, counted, timed = map(int, amounts[:-1])
    levels, bins = counts[: LEVEL.most], counts[LEVEL.most :]
    return VoiceSummary(name, levels, bins, emphatic, syllables, counted / max(timed, 1), float(amounts[-1]))
