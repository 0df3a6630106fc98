"""The catalogue of the layers' columns, from which views, searches, datasets and exports take theirs."""

from collections.abc import Iterable, Sequence

from corpus.db.columns import MEASURE_LAYER, Column, Type, Unit, enter_columns, read_columns
from corpus.db.connection import Connection
from corpus.db.views import built_in_names, refresh_views

__all__ = [
    "MEASURE_LAYER",
    "Column",
    "Type",
    "Unit",
    "add_columns",
    "built_in_names",
    "drop_columns",
    "read_columns",
]


def add_columns(connection: Connection, columns: Iterable[Column]) -> list[Column]:
    """Add the columns that the catalogue lacks, show them in the views, and return all with their ids.

    A known column may get a new meaning; to change anything else of it, drop it first. This needs the write
    lock. If anything is new, queries of the changed views wait until the transaction ends.
    """
    stored, changed = enter_columns(connection, columns, built_in_names)
    refresh_views(connection, {view for column in changed for view in column.views})
    return stored


def drop_columns(connection: Connection, columns: Sequence[Column]) -> None:
    """Delete columns of the catalogue with all their values, and take them out of the views.

    Where users have built views of their own on one of ours, the column stays in it, and is always null.
    """
    ids = [column.id for column in columns]
    connection.execute("delete from store.block_value where column_id = any(%s::int[])", [ids])
    connection.execute("delete from store.layer_column where id = any(%s::int[])", [ids])
    refresh_views(connection, {view for column in columns for view in column.views})
