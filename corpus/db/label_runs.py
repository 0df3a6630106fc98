"""Which label runs there are, which passages they cover, and which of them is in use."""

from collections.abc import Mapping, Sequence
from typing import Any

from psycopg.types.json import Jsonb

from corpus.db.connection import Connection, scalar

# A list of alignments that is null stands for every current one.
_WANTED = "(%(alignments)b::int[] is null or alignment_id = any(%(alignments)b::int[]))"
_UNMEASURED = f"""
    select array_agg(alignment_id) from store.passage left join store.run on run.id = measure_run_id
    where alignment_id is not null and parameters->'version' is distinct from %(version)s and {_WANTED}
"""
_CURRENT = f"""
    select alignment_id, alignment.run_id, measure_run_id, parameters->'uses_audio' = 'false'
    from store.passage
    join store.alignment on alignment.id = passage.alignment_id
    left join store.run on run.id = measure_run_id
    where {_WANTED} order by 1
"""
_UNLABELLED = (
    "select array_agg(alignment_id) from store.passage where alignment_id > 0 and label_run_id is null"
)
# The label runs that cover other alignments of the same passages.
_EARLIER_RUNS = """
    select run.name, run.parameters, array_agg(distinct new.id)
    from store.alignment as new
    join store.revision on revision.passage_id = new.passage_id
    join store.alignment as old on old.revision_id = revision.id and old.id <> new.id
    join store.labelling on labelling.alignment_id = old.id
    join store.run on run.id = labelling.run_id
    where new.id = any(%b::int[]) group by run.id order by run.id
"""
# A run can take in new alignment runs, but not two sets of measures of one.
_EXTENSIBLE = """
    select id from store.run
    where kind = 'label' and parameters = %(parameters)s
        and (name = %(name)s or not %(exactly)s and starts_with(name, %(name)s || '-'))
        and not exists (
            select from store.run_parent as used
            join store.run_parent as measured on measured.run_id = used.parent_id
            where used.run_id = run.id and measured.parent_id = any(%(parents)s)
                and measured.run_id <> all(%(parents)s)
        )
    order by name = %(name)s desc, id limit 1
"""
# `label` made this run while some passages were in later generations of measures. It cannot take those that
# it has from other measures, nor a generation that is new to it.
_MIXED = """
    select id, array(
        select alignment_id from store.passage
        where alignment_id = any(%(alignments)b::int[]) and (
            label_run_id = run.id or not exists (
                select from store.labelling where (run_id, alignment_id) = (run.id, passage.alignment_id)
            )
        )
    )
    from store.run
    where kind = 'label' and name = %(name)s
        and parameters ? 'measured_again' and parameters - 'measured_again' = %(parameters)s
        and not exists (
            select from store.run as measures
            where measures.id = any(%(parents)s) and measures.parameters ? 'generation'
                and measures.id not in (select parent_id from store.run_parent where run_id = run.id)
        )
"""
_ADD_PARENTS = "insert into store.run_parent select %s, unnest(%s::int[]) on conflict do nothing"


def choose(connection: Connection, run: int) -> None:
    """Have later passages labelled with this run's recipe."""
    connection.execute("update store.run set chosen_at = clock_timestamp() where id = %s", [run])


def last_chosen(connection: Connection) -> tuple[str, dict[str, Any]] | None:
    """Return the name and parameters of the run that was last chosen."""
    query = "select name, parameters from store.run where chosen_at is not null order by chosen_at desc"
    return connection.execute(query).fetchone()


def earlier_runs(
    connection: Connection, alignments: Sequence[int]
) -> list[tuple[str, dict[str, Any], list[int]]]:
    """List the name and parameters of each run that has these passages, with the alignments concerned."""
    return connection.execute(_EARLIER_RUNS, [list(alignments)]).fetchall()


def read_recipes(connection: Connection) -> dict[int, tuple[str, dict[str, Any]]]:
    """Return the name and parameters of each label run, by its id."""
    rows = connection.execute("select id, name, parameters from store.run where kind = 'label'")
    return {run: (name, parameters) for run, name, parameters in rows}


def unlabelled(connection: Connection) -> list[int]:
    """List the current alignments that have no current labels."""
    return scalar(connection, _UNLABELLED) or []


def unmeasured(connection: Connection, alignments: Sequence[int] | None, version: object) -> list[int]:
    """List the current alignments, of these or of all, whose current measures are not of this version."""
    wanted = {"version": Jsonb(version), "alignments": alignments}
    [(due,)] = connection.execute(_UNMEASURED, wanted, prepare=False)
    return due or []


def any_heard(connection: Connection) -> bool:
    """Tell whether some passage's current measures were made with its audio."""
    query = """
        select exists (
            select from store.passage join store.measuring using (alignment_id)
            where run_id = measure_run_id and with_audio
        )
    """
    return bool(scalar(connection, query))


def measured_again(connection: Connection) -> list[tuple[int, int]]:
    """List the current alignments that were measured again with other inputs, each with its measure run."""
    query = """
        select alignment_id, run.id from store.passage join store.run on run.id = measure_run_id
        where parameters ? 'generation' order by 1
    """
    return connection.execute(query).fetchall()


def current_parents(
    connection: Connection, alignments: Sequence[int] | None
) -> list[tuple[int, int, int | None, bool | None]]:
    """List each current alignment with its run, its measure run, and whether that did without its audio."""
    return connection.execute(_CURRENT, {"alignments": alignments}, prepare=False).fetchall()


def labelled_in(connection: Connection, run: int, alignments: Sequence[int]) -> set[int]:
    query = "select alignment_id from store.labelling where alignment_id = any(%b::int[]) and run_id = %s"
    return {row[0] for row in connection.execute(query, [list(alignments), run])}


def read_speakers(connection: Connection) -> list[tuple[int, str, int]]:
    """List each speaker's id, name and book."""
    query = """
        select speaker.id, speaker.name, book_id
        from store.speaker join store.passage on passage.id = passage_id order by 1
    """
    return connection.execute(query).fetchall()


def extend_run(
    connection: Connection, name: str, parameters: Mapping[str, Any], parents: list[int], exactly: bool
) -> int | None:
    """Add parents to the run with these parameters that is called `name`, or else is named after it.

    Return its id, or None if no run can take them.
    """
    wanted = {"parameters": Jsonb(parameters), "name": name, "exactly": exactly, "parents": parents}
    if not (found := connection.execute(_EXTENSIBLE, wanted).fetchone()):
        return None
    connection.execute(_ADD_PARENTS, [found[0], parents])
    return int(found[0])


def extend_mixed_run(
    connection: Connection, name: str, parameters: Mapping[str, Any], parents: list[int], due: list[int]
) -> dict[int, list[int]]:
    """Add parents to the run of this name, if it rests on several generations of measures.

    Return those of the alignments that it can take, by its id.
    """
    wanted = {"parameters": Jsonb(parameters), "name": name, "parents": parents, "alignments": due}
    found = {run: taken for run, taken in connection.execute(_MIXED, wanted) if taken}
    for run in found:
        connection.execute(_ADD_PARENTS, [run, parents])
    return found


def use_where_unlabelled(connection: Connection, run: int, alignments: list[int]) -> None:
    query = """
        update store.passage set label_run_id = %s
        where alignment_id = any(%b::int[]) and label_run_id is null
    """
    connection.execute(query, [run, alignments])


def use_everywhere(connection: Connection, run: int) -> None:
    connection.execute("update store.passage set label_run_id = %s where alignment_id is not null", [run])
