"""Read the examples of a dataset version.

They never change, so they are read a range at a time, and no transaction stays open between ranges.
"""

from collections.abc import Iterator
from typing import Any
from uuid import uuid4

from corpus.db.connection import Connection, plain_errors

_BATCH = 2000


def example_batches(
    connection: Connection, columns: str, version_id: int, first: int, last: int
) -> Iterator[list[tuple[Any, ...]]]:
    query = f"""
        select {columns} from store.example where version_id = %s and number between %s and %s order by number
    """
    for start in range(first, last + 1, _BATCH):
        with plain_errors():
            span = [version_id, start, min(start + _BATCH - 1, last)]
            rows = connection.execute(query, span, binary=True).fetchall()
        yield rows


def content_blocks(connection: Connection, version_id: int, first: int, last: int) -> Iterator[bytes]:
    """The examples as JSON Lines."""
    for rows in example_batches(connection, "textsend(content)", version_id, first, last):
        yield b"\n".join([*(line for (line,) in rows), b""])


def picked_content(connection: Connection, version_id: int, numbers: list[int]) -> Iterator[str]:
    """The examples of these numbers, in this order, through a cursor that outlives its transaction."""
    query = """
        select content from unnest(%s::integer[]) with ordinality as picked (number, place)
        join store.example using (number) where version_id = %s order by place
    """
    with plain_errors(), connection.cursor(f"examples_{uuid4().hex}", withhold=True) as cursor:
        cursor.itersize = _BATCH
        yield from (content for (content,) in cursor.execute(query, [numbers, version_id]))
