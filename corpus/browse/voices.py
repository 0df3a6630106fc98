"""How each genre and each speaker reads: scores, speaking rate and emphasis."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from corpus.db.blocks import AMOUNT_SCALE
from corpus.db.connection import Connection, reading, scalar
from corpus.labels.scores import LEVEL, PROMINENCE

PROMINENCE_BINS = 20

# Labels are read as they are stored, a string of bytes for each block, since the view `words` would take
# seconds. A block is cut into its sentences only in a passage that has several speakers. `array_send` gives
# a header of 20 bytes, and then each integer after its length.
_VOICES = """
    with voices as (
        select passage_id, min(name collate "C") as speaker, count(*) = 1 as alone
        from store.speaker group by 1
    ), blocks as not materialized (
        select block_id, genre, speaker, alone, levels, prominence, syllables, emphatic
        from store.shown
        join voices using (passage_id)
        join store.passage on passage.id = passage_id join store.book on book.id = book_id
        join store.block_label as label on label.alignment_id = shown.alignment_id
            and run_id = shown.label_run_id
    ), stretches as (
        select genre, speaker, levels, prominence, syllables, emphatic, seconds
        from blocks join (
            select block_id, sum(end_s - start_s) as seconds from store.aligned_sentence group by 1
        ) as timed using (block_id)
        where alone
        union all
        select genre, speaker.name, substring(levels from first for size), prominence[first:first + size - 1],
            substring(syllables from first for size), substring(emphatic from first for size),
            end_s - start_s
        from blocks
        join store.aligned_sentence using (block_id)
        join store.sentence on sentence.id = sentence_id join store.speaker on speaker.id = speaker_id,
        lateral (
            select min(slot) + 1 as first, count(*)::int as size from unnest(slots) as slot where slot >= 0
        ) as spoken
        where not alone
    )
    select genre, speaker, coalesce(string_agg(levels, '') filter (where prominence is null), ''),
        coalesce(string_agg(substring(array_send(prominence) from 21), ''), ''), string_agg(syllables, ''),
        sum(bit_count(emphatic))::bigint, sum(seconds)
    from stretches where seconds > 0 group by 1, 2
"""
# A run's rows never change, so the figures hold for as long as the same ones are shown under the same names.
_FINGERPRINT = """
    select md5(string_agg(
        (shown.alignment_id, shown.label_run_id, genre, speaker.name)::text, '' order by speaker.id
    ))
    from store.shown join store.speaker using (passage_id)
    join store.passage on passage.id = passage_id join store.book on book.id = book_id
"""
_MOST_KEPT = 8
_LEAST_COUNTED = 0.8
_counted: dict[tuple[str, str | None], dict[str, list["VoiceSummary"]]] = {}


@dataclass(frozen=True)
class VoiceSummary:
    """How a genre or a speaker reads, by the runs' own labels.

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
    """By `genre` and by `speaker`, those with the most words first."""
    with reading(connection, run):
        key = connection.info.dsn, scalar(connection, _FINGERPRINT)
        if (found := _counted.get(key)) is None:
            found = _count(connection)
            if len(_counted) >= _MOST_KEPT:
                _counted.clear()
            _counted[key] = found
    return {by: voices.copy() for by, voices in found.items()}


def _count(connection: Connection) -> dict[str, list[VoiceSummary]]:
    rows = connection.execute(_VOICES, binary=True, prepare=False).fetchall()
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
