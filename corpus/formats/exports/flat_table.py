"""Write a stream of Arrow tables as one Parquet or CSV file."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import pyarrow
import pyarrow.csv
import pyarrow.parquet

from corpus.records.cells import json_text
from corpus.records.rows import spreadsheet_safe

SUFFIXES = (".parquet", ".csv")


def write_table(path: Path, schema: pyarrow.Schema, batches: Iterable[pyarrow.Table]) -> int:
    """Write the batches in the format that the suffix names. Returns the number of rows."""
    with path.open("wb") as file:
        if path.suffix.lower() == ".csv":
            with pyarrow.csv.CSVWriter(file, _as_cells(schema.empty_table()).schema) as writer:
                return _write_behind(lambda batch: writer.write_table(_as_cells(batch)), batches)
        # Trying a dictionary on measurements takes as long as all the rest, and makes the file larger.
        repetitive = [each.name for each in schema if not pyarrow.types.is_floating(each.type)]
        with pyarrow.parquet.ParquetWriter(
            file, schema, compression="snappy", use_dictionary=repetitive
        ) as writer:
            return _write_behind(writer.write_table, batches)


def _write_behind(write: Callable[[pyarrow.Table], None], batches: Iterable[pyarrow.Table]) -> int:
    """Write each batch while the next one is being read."""
    rows = 0
    writing: Future[None] | None = None
    with ThreadPoolExecutor(1) as thread:
        for batch in batches:
            if writing:
                writing.result()
            writing, rows = thread.submit(write, batch), rows + len(batch)
        if writing:
            writing.result()
    return rows


def _as_cells(table: pyarrow.Table) -> pyarrow.Table:
    """Turn lists into JSON, and guard all text that a spreadsheet would run as a formula."""
    columns = [_cells(column.combine_chunks()) for column in table.columns]
    return pyarrow.table(columns, names=list(map(spreadsheet_safe, table.column_names)))


def _cells(column: pyarrow.Array) -> pyarrow.Array:
    if pyarrow.types.is_list(column.type):
        texts = [None if each is None else json_text(each) for each in column.to_pylist()]
        return pyarrow.array(texts, pyarrow.string())
    if not pyarrow.types.is_string(column.type):
        return column
    encoded = column.dictionary_encode()
    distinct = encoded.dictionary.to_pylist()
    guarded = list(map(spreadsheet_safe, distinct))
    return column if guarded == distinct else pyarrow.array(guarded, pyarrow.string()).take(encoded.indices)
