"""Find or make the run for a recipe."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from itertools import chain, count
from typing import Any

from psycopg.types.json import Jsonb

from corpus.db.connection import Connection, scalar
from corpus.db.ids import next_ids
from corpus.errors import EmphoraError


def digest_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def find_run(
    connection: Connection, kind: str, parameters: Mapping[str, Any], parents: Iterable[int] = ()
) -> int | None:
    """The run of this recipe that was made without a name of the user's."""
    digest = _recipe_digest(kind, parameters, parents, None)
    found: int | None = scalar(connection, "select id from store.run where digest = %s", digest)
    return found


def ensure_run(
    connection: Connection,
    kind: str,
    parameters: Mapping[str, Any],
    parents: Iterable[int] = (),
    *,
    stem: str,
    name: str | None = None,
) -> int:
    """The run of this recipe, made if need be, under `name` or else a free name from `stem`."""
    parents = list(parents)
    digest = _recipe_digest(kind, parameters, parents, name)
    same = [digest, _recipe_digest(kind, parameters, parents, None)]
    run: int | None = scalar(
        connection,
        "select id from store.run where digest = any(%s) and name = coalesce(%s, name)",
        same,
        name,
    )
    if run is not None:
        return run
    taken = {row[0] for row in connection.execute("select name from store.run")}
    if name in taken:
        raise EmphoraError(
            f"the run {name!r} has other parameters or inputs; choose another name, or drop that run first"
        )
    names = chain([name or stem], (f"{stem}-{number}" for number in count(2)))
    with next_ids(connection, "run"):
        made: int = scalar(
            connection,
            "insert into store.run (name, kind, parameters, digest) values (%s, %s, %s, %s) returning id",
            next(free for free in names if free not in taken),
            kind,
            Jsonb(dict(parameters)),
            digest,
        )
    connection.execute("insert into store.run_parent select %s, unnest(%s::int[])", [made, parents])
    return made


def run_name(connection: Connection, run: int) -> str:
    return str(scalar(connection, "select name from store.run where id = %s", run))


def count_measured_with_audio(connection: Connection, run: int) -> int:
    """Count the passages whose recordings a measure run could read."""
    query = "select count(*) filter (where with_audio) from store.measuring where run_id = %s"
    return int(scalar(connection, query, run))


def _recipe_digest(kind: str, parameters: Mapping[str, Any], parents: Iterable[int], name: str | None) -> str:
    return digest_of([kind, dict(parameters), sorted(parents), name])
