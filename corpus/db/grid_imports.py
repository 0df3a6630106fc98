"""Read and write what imported TextGrids said, and the history of corrections that they are merged into."""

from datetime import datetime
from typing import NamedTuple

from psycopg.types.json import Jsonb

from corpus.db.connection import Connection, scalar


class Change(NamedTuple):
    """An edit as a file states it: its kind, its first word's position, and the new label or time."""

    kind: str
    position: int
    value: bool | float | None
    shared: bool


class GridImport(NamedTuple):
    """One version of a file. Versions and copies of one person's file share a `lineage`.

    An upload has no `folder`. `edits` are its differences from the export.
    """

    lineage: int
    author: str
    folder: str | None
    name: str
    edits: frozenset[Change]


class Event(NamedTuple):
    """Who made a correction and when, from which file, and who undid it and when."""

    change: Change
    author: str
    source: str | None
    created_at: datetime
    undone_by: str | None
    undone_at: datetime | None


def read_grid_imports(connection: Connection, alignment_id: int, origin: str) -> list[GridImport]:
    """Return the imports of files that began as one export, the oldest first."""
    rows = connection.execute(
        """
        select lineage, author, folder, name, edits from store.grid_import
        where alignment_id = %s and origin = %s order by number
        """,
        [alignment_id, origin],
    )
    return [GridImport._make((*row, frozenset(map(Change._make, edits)))) for *row, edits in rows]


def write_grid_import(connection: Connection, alignment_id: int, origin: str, grid: GridImport) -> None:
    query = "select count(*) + 1 from store.grid_import where alignment_id = %s and origin = %s"
    number = scalar(connection, query, alignment_id, origin)
    connection.execute(
        """
        insert into store.grid_import (alignment_id, origin, number, lineage, author, folder, name, edits)
        values (%s, %s, %s, %s, %s, %s, %s, %s)
        """,
        [alignment_id, origin, number, *grid[:-1], Jsonb(sorted(grid.edits))],
    )


def read_history(connection: Connection, passage_id: int) -> dict[int, Event]:
    """Return all of a passage's corrections by id, undone or not."""
    rows = connection.execute(
        """
        select
            id, kind::text, first_word, emphatic, time_s, shared,
            author, source, created_at, undone_by, undone_at
        from store.correction where passage_id = %s order by id
        """,
        [passage_id],
    )
    return {
        number: Event(Change(kind, position, emphatic if time_s is None else time_s, shared), *rest)
        for number, kind, position, emphatic, time_s, shared, *rest in rows
    }


def frozen_at(connection: Connection, version_id: int) -> datetime:
    """Return when a dataset version was frozen, which is the state that its TextGrids show."""
    moment: datetime = scalar(
        connection, "select created_at from store.dataset_version where id = %s", version_id
    )
    return moment
