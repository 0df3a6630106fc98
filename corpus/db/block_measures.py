"""Write and read a measure run's values. `blocks` holds each block's alignment, id and number of words."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpus.db.blocks import AMOUNT_SCALE, NO_AMOUNT
from corpus.db.connection import Connection, scalar
from corpus.db.copy import amounts, copy_rows, typed
from corpus.prosody.features import NAMES

Blocks = Sequence[tuple[int, int, int]]

_MEASURING = typed(int4="run_id alignment_id", bool="with_audio")
_BLOCK_MEASURE = typed(int4="run_id alignment_id block_id", text="measure", encoded="known amounts")
_ARRAY_HEADER_BYTES = 20


def write_block_measures(
    connection: Connection, run: int, blocks: Blocks, measures: Mapping[str, NDArray[Any]], with_audio: bool
) -> None:
    """Of whole alignments. Each array has an entry per spoken word, NaN where there is no value."""

    def rows() -> Iterator[tuple[Any, ...]]:
        # Measure by measure, so that a query of one finds its rows on few pages.
        for name, values in measures.items():
            start = 0
            for alignment_id, block_id, size in blocks:
                part = values[start : (start := start + size)]
                if np.isfinite(part).any():
                    yield run, alignment_id, block_id, name, *amounts(part)

    alignments = dict.fromkeys(block[0] for block in blocks)
    copy_rows(connection, "store.measuring", _MEASURING, [(run, each, with_audio) for each in alignments])
    copy_rows(connection, "store.block_measure", _BLOCK_MEASURE, rows())


def read_block_measures(
    connection: Connection, run: int, blocks: Blocks, names: Sequence[str] = NAMES
) -> dict[str, NDArray[np.float64]]:
    starts = list(accumulate((block[2] for block in blocks), initial=0))
    start_of = {block[1]: start for block, start in zip(blocks, starts, strict=False)}
    measures = {name: np.full(starts[-1], np.nan) for name in names}
    rows = connection.execute(
        """
        select measure, block_id, array_send(amounts) from store.block_measure
        where measure = any(%b::text[]) and block_id = any(%b::int[]) and run_id = %s
        """,
        [list(names), list(start_of), run],
        binary=True,
        prepare=False,
    )
    for name, block_id, encoded in rows:
        whole = np.frombuffer(encoded, ">i4", offset=_ARRAY_HEADER_BYTES)[1::2]  # each after its length
        values = np.where(whole == NO_AMOUNT, np.nan, whole / AMOUNT_SCALE)
        measures[name][start_of[block_id] :][: len(values)] = values
    return measures


def measures_by_position(connection: Connection, alignment_id: int, run: int | None) -> NDArray[np.float64]:
    """A row for each of an alignment's words, spoken or not, and a column for each measure."""
    query = "select aligned + doubtful + unspoken from store.alignment where id = %s"
    table = np.full((scalar(connection, query, alignment_id), len(NAMES)), np.nan)
    query = """
        select id, position from store.block join store.block_arrays on block_id = id where alignment_id = %s
    """
    spoken = connection.execute(query, [alignment_id], binary=True).fetchall()
    if run is not None and spoken:
        blocks = [(alignment_id, block_id, len(positions)) for block_id, positions in spoken]
        indexes = np.concatenate([positions for _, positions in spoken]) - 1
        table[indexes] = np.column_stack(list(read_block_measures(connection, run, blocks).values()))
    return table
