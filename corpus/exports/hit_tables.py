"""The words or phones of a search's hits, as a table with every column."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corpus import limits
from corpus.db.connection import Connection
from corpus.db.word_table import ShownBlock, in_batches, read_shown_blocks
from corpus.errors import UsageError
from corpus.records.rows import Rows
from corpus.search import Search
from corpus.search.hits import Hit
from corpus.support.validation import closest

_BATCH_WORDS, _BATCH_ROWS = 20_000, 10_000


def list_hits(search: Search, limit: int | None, offset: int) -> list[Hit]:
    too_many = limits.MEASURED_HITS.most + 1
    hits = list(search.hits(too_many if limit is None else min(limit, too_many), offset))
    limits.MEASURED_HITS.check(len(hits), "the pattern")
    return hits


def read_hit_table(
    connection: Connection,
    hits: Sequence[Hit],
    schema: pa.Schema,
    read: Callable[[Sequence[ShownBlock]], pa.Table],
) -> pa.Table:
    """Return the rows that `read` gives for each hit's spoken words, after its `hit_id` and `match`."""
    by_passage = defaultdict(list)
    for hit in hits:
        by_passage[hit.passage_id].append(hit)
    blocks = read_shown_blocks(connection, list(by_passage))
    parts = [_named(schema.empty_table(), [])]
    for batch in in_batches(blocks, _BATCH_WORDS):
        table = read(batch)
        passages, positions = (table[name].to_numpy() for name in ("passage_id", "position"))
        is_timed = table["start_s"].is_valid().to_numpy(zero_copy_only=False)
        rows: list[int] = []
        owners: list[Hit] = []
        for passage in dict.fromkeys(block.passage_id for block in batch):
            own = np.flatnonzero((passages == passage) & is_timed)
            spans = [(hit.position, hit.position + hit.words) for hit in by_passage[passage]]
            for hit, (first, stop) in zip(
                by_passage[passage], np.searchsorted(positions[own], spans), strict=True
            ):
                rows += own[first:stop].tolist()
                owners += [hit] * (stop - first)
        parts.append(_named(table.take(pa.array(rows, pa.int64())), owners))
    return pa.concat_tables(parts).combine_chunks()


def free_name(name: str, table: pa.Table) -> pa.Table:
    """Rename a user's column that has the name of one of ours, as the table `phones` does with a word's."""
    other = name
    while other in table.column_names:
        other = f"word_{other}"
    return table.rename_columns([other if each == name else each for each in table.column_names])


def group_names(table: pa.Table, by: Sequence[str]) -> list[str]:
    """Name each row's group by its values in the columns `by`."""
    for name in by:
        if name not in table.column_names:
            hint = closest(name, table.column_names)
            raise UsageError(
                f"there is no column {name!r} to group by" + (f"; did you mean {hint}?" if hint else "")
            )

    values = zip(*(table[name].to_pylist() for name in by), strict=True)
    return [", ".join(map(_in_words, row)) for row in values] if by else ["all"] * len(table)


def fit_to_plot(table: pa.Table, hit_ids: pa.ChunkedArray) -> NDArray[np.bool_]:
    """Tell for each of `hit_ids` whether all its words are aligned, in a sentence that nobody excluded."""
    unfit = pc.or_(pc.not_equal(table["status"], "aligned"), table["excluded"])
    is_unfit = pc.is_in(hit_ids, table["hit_id"].filter(unfit).combine_chunks())
    return ~np.array(is_unfit, np.bool_)


def table_rows(part: Callable[[int, int], pa.Table], length: int) -> Rows:
    """Stream the rows of a table, given what returns so many of them from a start."""
    parts = (part(start, _BATCH_ROWS).columns for start in range(0, length, _BATCH_ROWS))
    rows = (row for columns in parts for row in zip(*(each.to_pylist() for each in columns), strict=True))
    return Rows(part(0, 0).column_names, rows)


def _in_words(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "none" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


def _named(table: pa.Table, owners: Sequence[Hit]) -> pa.Table:
    for name, values in (("match", [hit.text for hit in owners]), ("hit_id", [hit.id for hit in owners])):
        table = free_name(name, table).add_column(0, name, pa.array(values, pa.string()))
    return table
