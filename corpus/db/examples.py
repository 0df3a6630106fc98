"""Read the examples of a dataset version.

They never change, so they are read a range at a time, and no transaction stays open between ranges.
"""

from collections.abc import Iterator
from typing import Any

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
    """The examples of these numbers, in this order."""
    query = """
        select content from unnest(%s::integer[]) with ordinality as picked (number, place), lateral (
            select content from store.example where number = picked.number and version_id = %s
            offset 0  -- so that each is looked up by key, and no batch scans the whole version
        ) as found order by place
    """
    for start in range(0, len(numbers), _BATCH):
        with plain_errors():
            rows = connection.execute(query, [numbers[start : start + _BATCH], version_id]).fetchall()
        yield from (content for (content,) in rows)
