"""Ids that depend only on what was stored, and not on what was tried.

A sequence forgets nothing: after a rollback, a crash or an upsert, the same work would get other ids.
`store.last_id` is part of the transaction. It also keeps the id of a deleted row from being given again.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from corpus.db.connection import Connection

_IN_USE = "('{0}', (select coalesce(max(id), 0) from store.{0}))"
_REWIND = """
    select setval(pg_get_serial_sequence('store.' || name, 'id'), greatest(used.id, last_id.id) + 1, false)
    from (values {}) as used (name, id) left join store.last_id using (name)
"""
_RECORD = """
    insert into store.last_id (name, id) values {}
    on conflict (name) do update set id = excluded.id where excluded.id > last_id.id
"""


@contextmanager
def next_ids(connection: Connection, *tables: str) -> Iterator[None]:
    """New rows of these tables go on from the last that were committed. Needs the write lock."""
    in_use = ", ".join(map(_IN_USE.format, tables))
    connection.execute(_REWIND.format(in_use))
    yield
    connection.execute(_RECORD.format(in_use))
