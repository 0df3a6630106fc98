"""Write the corpus's words, syllables, phones, sentences or events as one flat table."""

import os
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import pyarrow as pa

from corpus.db.connection import Connection, reading
from corpus.db.events import read_events
from corpus.db.sentence_table import read_sentence_table
from corpus.db.word_table import ShownBlock, in_batches, read_shown_blocks, read_word_table, view_schema
from corpus.errors import EmphoraError, UsageError
from corpus.exports.segments import SegmentTable
from corpus.formats.exports.flat_table import SUFFIXES, write_table
from corpus.records.report import Progress
from corpus.support.atomic import whole_file

# How many words are read at a time, which bounds the memory.
_BATCH_WORDS = {
    "words": 50_000,
    "syllables": 30_000,
    "phones": 15_000,
    "sentences": 100_000,
    "events": 500_000,
}

Reader = Callable[[Sequence[ShownBlock]], pa.Table]


def export_table(
    connection: Connection,
    table: str,
    path: Path,
    run: str | None,
    overwrite: bool,
    progress: Progress | None,
) -> int:
    """Write one table from one snapshot of the corpus, whole or not at all. Returns the number of rows."""
    if table not in _BATCH_WORDS:
        raise UsageError(f"there is no table {table!r}; choose one of {', '.join(_BATCH_WORDS)}")
    if path.suffix.lower() not in SUFFIXES:
        raise UsageError(f"{path}: end the file's name with {' or '.join(SUFFIXES)}, which sets its format")
    check_free(path, overwrite)
    with whole_file(path) as draft:
        with reading(connection, run):
            if not (blocks := read_shown_blocks(connection)):
                raise EmphoraError("there are no passages to export; `ingest` or `import` first")
            schema, read = _reader(connection, table)
            with closing(
                _read_ahead(read, list(in_batches(blocks, _BATCH_WORDS[table])), progress)
            ) as tables:
                rows = write_table(draft, schema, tables)
        check_free(path, overwrite)  # another command may have written it meanwhile
    return rows


def check_free(path: Path, overwrite: bool) -> None:
    if path.exists() and not path.is_file():
        raise EmphoraError(f"{path} is not a file; choose another name")
    if os.path.lexists(path) and not overwrite:
        raise EmphoraError(f"{path} already exists; choose another name, or replace it with --overwrite")


def _reader(connection: Connection, table: str) -> tuple[pa.Schema, Reader]:
    if table in ("phones", "syllables"):
        segments = SegmentTable(connection, table)
        return segments.schema, segments.read
    schema = view_schema(connection, table)
    if table == "events":
        return schema, partial(_event_table, connection, schema)
    return schema, partial(
        read_word_table if table == "words" else read_sentence_table, connection, schema=schema
    )


def _event_table(connection: Connection, schema: pa.Schema, blocks: Sequence[ShownBlock]) -> pa.Table:
    rows = read_events(connection, list(dict.fromkeys(block.passage_id for block in blocks)), schema.names)
    return pa.Table.from_pylist([dict(zip(schema.names, row, strict=True)) for row in rows], schema)


def _read_ahead(
    read: Reader, batches: Sequence[list[ShownBlock]], progress: Progress | None
) -> Generator[pa.Table, None, None]:
    """Read two batches at a time, so that the server works on one while the other is being decoded."""
    with ThreadPoolExecutor(2) as threads:
        pending = deque(threads.submit(read, batch) for batch in batches[:2])
        for done in range(1, len(batches) + 1):
            table = pending.popleft().result()
            pending.extend(threads.submit(read, batch) for batch in batches[done + 1 : done + 2])
            yield table
            if progress:
                progress(done, len(batches))
