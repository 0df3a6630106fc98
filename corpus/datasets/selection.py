"""Turn a user's query into the sentences that it selects."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from corpus.db.connection import Connection
from corpus.db.copy import copy_rows
from corpus.errors import UsageError
from corpus.query import stream_query
from corpus.rows import Rows

# What a query may return, the most exact first.
_KEYS = (("sentence_id",), ("passage_id",), ("book", "passage"), ("passage",), ("book_id",), ("book",))


class Selection(NamedTuple):
    """What the user asked, for the record, and how to get the keys that it selects."""

    asked: str
    keys: Callable[[], Rows]


def by_query(url: str, query: str, run: str | None, restricted_s: float | None) -> Selection:
    """Given a time limit, the query runs as the role that can only read the views."""
    stream = partial(stream_query, url, run=run, seconds=restricted_s, restricted=restricted_s is not None)
    return Selection(query, partial(_keys, stream, query))


def condition_for(connection: Connection, selection: Selection, whole_passages: bool) -> str:
    """A condition on `sentences` that holds for what was selected."""
    rows = selection.keys()
    types = {column: _type(column) for column in rows.columns}
    connection.execute(f"create temp table wanted ({', '.join(map(' '.join, types.items()))}) on commit drop")
    copy_rows(connection, "pg_temp.wanted", types, rows)
    connection.execute("analyze wanted")
    condition = f"({', '.join(types)}) in (table wanted)"
    return (
        f"passage_id in (select passage_id from sentences where {condition})" if whole_passages else condition
    )


# With the comments after it.
_SEMICOLON = re.compile(r";[;\s]*(?:--[^\n']*\s*)*")


def _keys(stream: Callable[[str], Rows], query: str) -> Rows:
    query = _SEMICOLON.sub(lambda found: found[0] if found.end() < len(query) else "", query)
    if not re.match(r"(?>(?:[\s(]|--[^\n]*|/\*.*?\*/)*)(select|with|table|values)\b", query, re.I | re.S):
        raise UsageError("--sql takes a query, such as: select sentence_id from sentences where words > 5")
    columns = stream(f"select * from (\n{query}\n) as chosen limit 0").columns
    key = next((key for key in _KEYS if set(key) <= set(columns)), None)
    if key is None:
        raise UsageError(f"the query returns {', '.join(columns)}; it must return sentence_id or passage_id")
    typed = ", ".join(f"{column}::{_type(column)}" for column in key)
    rows = stream(f"select distinct {typed} from (\n{query}\n) as chosen")
    # These names go into the owner's SQL, so they are ours, whatever the query has made of its wrapping.
    if list(rows.columns) != list(key):
        raise UsageError("--sql takes one whole query; check its brackets and comments")
    return Rows(key, rows.rows)


def _type(column: str) -> str:
    return "int4" if column.endswith("_id") else "text"
