"""Read the examples of a dataset version.

They never change, so they are read a range at a time, and no transaction stays open between ranges.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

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
    """Read the examples from `first` to `last` as blocks of JSON Lines."""
    for rows in example_batches(connection, "textsend(content)", version_id, first, last):
        yield b"\n".join([*(line for (line,) in rows), b""])


def picked_content(connection: Connection, version_id: int, numbers: list[int]) -> Iterator[str]:
    """Read the examples that have these numbers, in this order."""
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


def examples_of_source(
    connection: Connection, version_id: int, source: int, first: int, last: int
) -> list[tuple[int, dict[str, Any]]]:
    """Read the id and content of one passage's sentences, among the examples from `first` to `last`."""
    query = """
        select sentence_id, content::json from store.example
        where version_id = %s and number between %s and %s and source = %s
    """
    return connection.execute(query, [version_id, first, last, source]).fetchall()


class ExampleEntry(NamedTuple):
    """Where an example stands. `text_key` is a hash of its words, and `digest` one of all that it holds."""

    number: int
    split: str
    repeated: bool
    sentence_id: int | None
    text_key: bytes
    digest: bytes


def read_entries(connection: Connection, version_id: int) -> dict[int | None, list[ExampleEntry]]:
    """Read a version's entries by passage id, in the order of speech. Text from files has no passage."""
    rows = connection.execute(
        """
        select
            passage_id, example.number, split::text, repeated, sentence_id, uuid_send(text_key),
            substring(sha256(textsend(content)) for 16)
        from store.example
        left join store.dataset_source as source
            on (source.version_id, source.number) = (example.version_id, example.source)
        left join store.alignment on alignment.id = source.alignment_id
        where example.version_id = %s
        order by sentence_id, example.number
        """,
        [version_id],
        binary=True,
    )
    entries = defaultdict(list)
    for passage_id, *entry in rows:
        entries[passage_id].append(ExampleEntry(*entry))
    return entries
