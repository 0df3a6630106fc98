"""Turn a user's query into the sentences that it selects."""

import re

from corpus.db.connection import Connection
from corpus.db.copy import copy_rows
from corpus.errors import UsageError
from corpus.query import stream_query

# What a query may return, the most exact first.
_KEYS = (("sentence_id",), ("passage_id",), ("book", "passage"), ("passage",), ("book_id",), ("book",))


def selection(connection: Connection, url: str, query: str, run: str | None, whole_passages: bool) -> str:
    """Run the query, read-only, and give a condition on `sentences` that holds for what it returned."""
    query = re.sub(r";[;\s]*(--[^\n']*\s*)*$", "", query)
    if not re.match(r"(?>(?:[\s(]|--[^\n]*|/\*.*?\*/)*)(select|with|table|values)\b", query, re.I | re.S):
        raise UsageError("--sql takes a query, such as: select sentence_id from sentences where words > 5")
    columns = stream_query(url, f"select * from (\n{query}\n) as chosen limit 0", run=run).columns
    key = next((key for key in _KEYS if set(key) <= set(columns)), None)
    if key is None:
        raise UsageError(f"the query returns {', '.join(columns)}; it must return sentence_id or passage_id")
    kind = "int4" if key[0].endswith("_id") else "text"
    connection.execute(f"create temp table wanted ({', '.join(f'{c} {kind}' for c in key)}) on commit drop")
    typed = ", ".join(f"{column}::{kind}" for column in key)
    rows = stream_query(url, f"select distinct {typed} from (\n{query}\n) as chosen", run=run)
    copy_rows(connection, "pg_temp.wanted", dict.fromkeys(key, kind), rows)
    connection.execute("analyze wanted")
    condition = f"({', '.join(key)}) in (table wanted)"
    return (
        f"passage_id in (select passage_id from sentences where {condition})" if whole_passages else condition
    )
