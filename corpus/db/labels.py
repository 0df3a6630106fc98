"""Read the spoken words of alignments as arrays, and write their labels."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from corpus.db.blocks import AMOUNT_SCALE, NO_AMOUNT, SLICED, Sliced
from corpus.db.connection import Connection
from corpus.db.copy import amounts, copy_rows, mask, mask_array, typed
from corpus.labels.paper import Flags, Floats, Ints, standard_durations
from corpus.labels.passages import Labels, SpokenWords

_BATCH_WORDS = 50_000
_LABELLING = typed(int4="run_id alignment_id emphatic")
_BLOCK_LABEL = typed(
    int4="run_id alignment_id block_id",
    bytea="levels syllables",
    encoded="emphatic level_masks syllable_masks duration_masks scored prominence",
)
_SPOKEN_WORDS = """
    select block.alignment_id, block.id, words.*
    from store.block, lateral (
        select
            array_agg(sentence_id), array_agg(speaker_id), array_agg(status = 'aligned'), array_agg(vowels),
            array_agg(store.seconds(start_s, end_s)), array_agg(lowercase), array_agg(coalesce(spoken, word))
        from (
            select * from store.word where block_id = block.id and slot is not null order by position
        ) as word
    ) as words
    where block.alignment_id = any(%b::int[]) and (block.id = any(%b::int[])) is not false
    order by block.alignment_id, block.id
"""


@dataclass(frozen=True)
class Batch:
    """Whole alignments in one language. `blocks` holds each block's alignment, id and number of words."""

    blocks: list[tuple[int, int, int]]
    words: SpokenWords


def read_spoken_words(
    connection: Connection, alignments: Sequence[int], only_blocks: list[int] | None = None
) -> Iterator[Batch]:
    for language, ids in _batches(connection, alignments):
        rows = connection.execute(_SPOKEN_WORDS, [ids, only_blocks], binary=True).fetchall()
        blocks = [(row[0], row[1], len(row[2] or ())) for row in rows]
        sentences, speakers, aligned, vowels, durations, lowercase, spoken = (
            list(chain.from_iterable(row[column] or () for row in rows)) for column in range(2, 9)
        )
        words = SpokenWords(
            language=language,
            passages=np.repeat([block[0] for block in blocks], [block[2] for block in blocks]),
            sentences=np.array(sentences, dtype=np.int64),
            speakers=np.array(speakers, dtype=np.int64),
            aligned=np.array(aligned, dtype=bool),
            vowels=np.array(vowels, dtype=np.int64),
            durations=np.array(durations, dtype=np.float64),
            lowercase=lowercase,
            spoken=spoken,
        )
        yield Batch(blocks, words)


def read_labels(connection: Connection, run: int, batch: Batch) -> Labels:
    """Read a run's own labels of a batch's words."""
    query = """
        select levels, syllables, emphatic::text, prominence from store.block_label
        where block_id = any(%b::int[]) and run_id = %s order by alignment_id, block_id
    """
    rows = connection.execute(query, [[block[1] for block in batch.blocks], run], binary=True).fetchall()
    levels, syllables = (
        np.frombuffer(b"".join(row[n] for row in rows), np.uint8).astype(np.int64) for n in (0, 1)
    )
    emphatic = np.frombuffer("".join(row[2] for row in rows).encode(), np.uint8) == ord("1")
    prominence = None
    if any(row[3] is not None for row in rows):
        scaled = np.array([score for row in rows for score in row[3] or ()])
        prominence = np.where(scaled == NO_AMOUNT, np.nan, scaled / AMOUNT_SCALE)
    return Labels(
        syllables, standard_durations(batch.words.durations, syllables), levels, emphatic, prominence
    )


def write_labels(connection: Connection, run: int, batch: Batch, labels: Labels) -> None:
    """Store a run's labels of whole alignments."""
    rows, totals = _label_rows(run, batch.blocks, labels)
    copy_rows(connection, "store.labelling", _LABELLING, [(run, *total) for total in totals.items()])
    copy_rows(connection, "store.block_label", _BLOCK_LABEL, rows)


def write_corrected_labels(
    connection: Connection, run: int, blocks: Sequence[tuple[int, int, int]], labels: Labels
) -> None:
    """Lay the labels of some blocks over a run's own. `layers.clear_corrected` takes them away."""
    query = "delete from store.corrected_label where block_id = any(%b::int[]) and run_id = %s"
    connection.execute(query, [[block[1] for block in blocks], run])
    copy_rows(connection, "store.corrected_label", _BLOCK_LABEL, _label_rows(run, blocks, labels)[0])


def _label_rows(
    run: int, blocks: Sequence[tuple[int, int, int]], labels: Labels
) -> tuple[list[tuple[Any, ...]], Counter[int]]:
    """Encode a row for each block, and count each alignment's emphatic words."""
    levels, syllables = labels.levels.astype(np.uint8), labels.syllables.astype(np.uint8)
    sliced = [
        _binary_digits(labels.levels, SLICED["level"]),
        _binary_digits(labels.syllables, SLICED["syllables"]),
        _binary_digits(labels.standard_durations, SLICED["standard_duration"]),
    ]
    rows, start = [], 0
    totals: Counter[int] = Counter()
    for alignment_id, block_id, size in blocks:
        words = slice(start, start := start + size)
        totals[alignment_id] += int(np.count_nonzero(labels.emphatic[words]))
        masks = mask(labels.emphatic[words]), *(mask_array(digits[:, words]) for digits in sliced)
        scores = (None, None) if labels.prominence is None else amounts(labels.prominence[words])
        by_slot = levels[words].tobytes(), syllables[words].tobytes()
        rows.append((run, alignment_id, block_id, *by_slot, *masks, *scores))
    return rows, totals


def _binary_digits(values: Ints | Floats, column: Sliced) -> Flags:
    """Split values into their binary digits: a row per digit, the lowest first."""
    whole = np.rint(np.minimum(values, column.ceiling) * column.scale).astype(np.uint32)
    return np.array([whole & (1 << digit) for digit in range(column.digits)], dtype=bool)


def _batches(connection: Connection, alignments: Sequence[int]) -> Iterator[tuple[str, list[int]]]:
    rows = connection.execute(
        """
        select language, alignment.id, aligned + doubtful
        from store.alignment join store.revision on revision.id = revision_id
        where alignment.id = any(%b::int[]) order by 1, 2
        """,
        [list(alignments)],
    ).fetchall()
    ids, size = [], 0
    for index, (language, alignment_id, words) in enumerate(rows, 1):
        ids.append(alignment_id)
        size += words
        if size >= _BATCH_WORDS or index == len(rows) or rows[index][0] != language:
            yield language, ids
            ids, size = [], 0
