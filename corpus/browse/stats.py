"""The corpus in figures, after Table 1 of Chen and Pan."""

from typing import Any

from corpus.db.connection import Connection, reading
from corpus.db.stats import read_totals


def corpus_stats(connection: Connection, run: str | None = None) -> dict[str, Any]:
    with reading(connection, run):
        return read_totals(connection)
