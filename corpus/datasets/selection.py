"""Turn a user's query into the sentences that it selects."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial

from corpus.db.connection import Connection
from corpus.db.copy import copy_rows
from corpus.db.query import stream_query
from corpus.errors import UsageError
from corpus.records.rows import Rows

# What a query may return, the most exact first.
_KEYS = (("sentence_id",), ("passage_id",), ("book", "passage"), ("passage",), ("book_id",), ("book",))
_SEARCH = "emphora search "


@dataclass(frozen=True)
class Selection:
    """What a version was asked to hold, which the next one keeps. None stands for an option not given.

    `query` is SQL, or a search written as its command; empty, it selects everything. An empty `run` means
    the current runs. Given `restricted_s`, SQL runs as the role that can only read the views, and any query
    has that time limit. `erased` is true where the query was deleted because it named erased material.
    `columns` are those of the view `words` that the examples carry beyond the usual ones. `clips` has
    the shortest and the longest length of a clip in seconds; empty, it asks for whole sentences.
    """

    query: str | None = None
    run: str | None = None
    include_unusable: bool | None = None
    shares: Sequence[float] | None = None
    restricted_s: float | None = None
    erased: bool | None = None
    columns: Sequence[str] | None = None
    clips: Sequence[float] | None = None


def column_names(given: str | Sequence[str] | None) -> list[str] | None:
    """Read a list of columns, in which commas or spaces may also part the names."""
    if given is None:
        return None
    text = given if isinstance(given, str) else ",".join(given)
    return list(dict.fromkeys(text.lower().replace(",", " ").split()))


def sql_query(sql: str) -> str:
    """Check that the text is a query, and return it."""
    if not re.match(r"(?>(?:[\s(]|--[^\n]*|/\*.*?\*/)*)(select|with|table|values)\b", sql, re.I | re.S):
        raise UsageError("--sql takes a query, such as: select sentence_id from sentences where words > 5")
    return sql


def search_query(pattern: str, filters: Mapping[str, Sequence[str]]) -> str:
    options = [part for kind, names in filters.items() for name in names for part in (f"--{kind}", name)]
    return _SEARCH + shlex.join([pattern, *options])


def quoted_in(query: str) -> list[str]:
    """List a search's arguments, or the strings and comments of SQL: all that could name someone."""
    if query.startswith(_SEARCH):
        return shlex.split(query)[2:]
    found = re.findall(r"'((?:[^']|'')*)'|--([^\n]*)|/\*(.*?)\*/|\$\w*\$(.*?)\$\w*\$", query, re.S)
    return ["".join(parts).replace("''", "'") for parts in found]


def condition_for(connection: Connection, url: str, selection: Selection, whole_passages: bool) -> str:
    """Write a condition on the view `sentences` that holds for what was selected."""
    query, run, seconds = selection.query, selection.run or None, selection.restricted_s
    if not query:
        return "true"
    if query.startswith(_SEARCH):
        rows = _hits(connection, url, query, run, seconds)
    else:
        stream = partial(stream_query, url, run=run, seconds=seconds, restricted=seconds is not None)
        rows = _keys(stream, query)
    types = {column: _type(column) for column in rows.columns}
    connection.execute(f"create temp table wanted ({', '.join(map(' '.join, types.items()))}) on commit drop")
    copy_rows(connection, "pg_temp.wanted", types, rows)
    connection.execute("analyze wanted")
    condition = f"({', '.join(types)}) in (table wanted)"
    return (
        f"passage_id in (select passage_id from sentences where {condition})" if whole_passages else condition
    )


def _hits(connection: Connection, url: str, query: str, run: str | None, seconds: float | None) -> Rows:
    from corpus.db.search.statement import Filters
    from corpus.search import Search

    pattern, *options = quoted_in(query)
    given = list(zip(options[::2], options[1::2], strict=True))
    filters = ([name for option, name in given if option == f"--{kind.name}"] for kind in fields(Filters))
    return Search(connection, url, pattern, Filters(*filters), run, seconds).sentences()


# With the comments after it.
_SEMICOLON = re.compile(r";[;\s]*(?:--[^\n']*\s*)*")


def _keys(stream: Callable[[str], Rows], query: str) -> Rows:
    query = _SEMICOLON.sub(lambda found: found[0] if found.end() < len(query) else "", query)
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
