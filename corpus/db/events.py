"""Read the view `events`."""

from collections.abc import Sequence
from typing import Any

from psycopg import sql

from corpus.db.connection import Connection


def read_events(
    connection: Connection, passages: Sequence[int], columns: Sequence[str]
) -> list[tuple[Any, ...]]:
    """Read some columns of these passages' events, in the order of the passages."""
    query = sql.SQL(
        """
        select {} from events where passage_id = any(%(passages)b::int[])
        order by array_position(%(passages)b::int[], passage_id), number
        """
    ).format(sql.SQL(", ").join(map(sql.Identifier, columns)))
    return connection.execute(query, {"passages": list(passages)}, prepare=False).fetchall()
