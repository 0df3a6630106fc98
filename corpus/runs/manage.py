"""List runs, put them to use, and drop them."""

from typing import Any

import psycopg
from psycopg.rows import dict_row

from corpus.db.books import supersede_others
from corpus.db.connection import Connection, reading, run_id, scalar, show_run, writing
from corpus.errors import EmphoraError
from corpus.records.rows import Rows

_LISTED = "name, kind, parent, passages, current_passages, created_at"

# Each passage that loses its current run falls back on the same content's latest alignment, and on the
# labels last chosen and the measures last made for that.
_FALL_BACK = """
    update store.passage set (alignment_id, label_run_id, measure_run_id) = (
        select alignment.id, labelling.run_id, (
            select run_id from store.measuring where alignment_id = alignment.id and run_id <> all(%(runs)s)
            order by run_id = passage.measure_run_id desc, run_id desc limit 1
        )
        from store.alignment
        left join store.labelling
            on labelling.alignment_id = alignment.id and labelling.run_id <> all(%(runs)s)
        left join store.run on run.id = labelling.run_id
        where alignment.run_id <> all(%(runs)s)
            and alignment.revision_id in (select id from store.revision where passage_id = passage.id)
        order by
            alignment.id = present.id desc, alignment.revision_id = present.revision_id desc,
            (select superseded from store.revision where id = alignment.revision_id),
            alignment.id desc, run.id = passage.label_run_id desc, run.chosen_at desc nulls last, run.id desc
        limit 1
    )
    from store.alignment as present
    where present.id = passage.alignment_id
        and %(runs)s::int[] && array[present.run_id, passage.label_run_id, passage.measure_run_id]
    returning passage.alignment_id is null, passage.label_run_id is null
"""
_SUPERSEDED = """
    select array_agg(revision.id) from store.passage
    join store.alignment on alignment.id = alignment_id join store.revision on revision.id = revision_id
    where superseded
"""
# Only an alignment run can move a passage between what was ingested and what was imported.
_USE = """
    update store.passage set (alignment_id, label_run_id, measure_run_id)
        = (shown.alignment_id, shown.label_run_id, shown.measure_run_id)
    from store.shown, store.alignment as wanted, store.alignment as present
    where shown.passage_id = passage.id and wanted.id = shown.alignment_id
        and present.id = passage.alignment_id
        and (wanted.run_id = %s or wanted.revision_id = present.revision_id)
        and not (select superseded from store.revision where id = wanted.revision_id)
"""
_LABEL_AFRESH = """
    update store.passage set label_run_id = null
    where label_run_id <> %(run)s and id in (
        select passage_id from store.labelling join store.alignment on id = alignment_id
        where labelling.run_id = %(run)s
    )
"""
_COMMONEST_LABELS = "select mode() within group (order by label_run_id) from store.passage"
_WITH_ITS_LABELS = """
    select %(run)s::int union all
    select run_id from store.run_parent join store.run on run.id = parent_id
    where parent_id = %(run)s and kind = 'measure'
"""
# A passage with corrections stays, unseen, so that they come back if it is added again.
_REMOVE_UNUSED = """
    delete from store.run where kind <> 'alignment' and id not in (
        select run_id from store.run_parent join store.run on run.id = parent_id where kind = 'alignment'
    );
    delete from store.lexicon
        where not exists (select from store.run where parameters->>'lexicon' = lexicon.digest);
    delete from store.transcript as t
        where not exists (select from store.alignment where transcript_id = t.id);
    delete from store.document as d where not exists (select from store.transcript where document_id = d.id);
    delete from store.revision as r where not exists (select from store.transcript where revision_id = r.id);
    delete from store.passage
        where alignment_id is null and id not in (select passage_id from store.correction);
    delete from store.book where not exists (select from store.passage where book_id = book.id);
"""


def list_runs(connection: Connection) -> Rows:
    with reading(connection):
        return Rows(
            _LISTED.split(", "), connection.execute(f"select {_LISTED} from runs order by run_id").fetchall()
        )


def describe_run(connection: Connection, name: str) -> dict[str, Any]:
    """Its row of `runs`, and the words that it holds."""
    with reading(connection, name):
        [run] = connection.cursor(row_factory=dict_row).execute(
            f"""
            select {_LISTED}, totals.*, parameters from runs, (
                select sum(aligned) as aligned, sum(doubtful) as doubtful, sum(unspoken) as unspoken,
                    sum(emphatic) as emphatic
                from passages
            ) as totals
            where name = %s
            """,
            [name],
        )
        if run["kind"] == "measure":
            del run["emphatic"]
            query = "select count(*) filter (where with_audio) from store.measuring where run_id = %s"
            run["passages_with_audio"] = scalar(connection, query, run_id(connection, name))
    return run


def use_run(connection: Connection, name: str) -> int:
    """Make a run current for the passages that it covers. Returns their number."""
    from corpus.runs.label import choose, complete_labels

    with writing(connection):
        run = run_id(connection, name)
        show_run(connection, name)
        covered = connection.execute(_USE, [run]).rowcount
        if scalar(connection, "select kind = 'label' from store.run where id = %s", run):
            choose(connection, run)
            # The run has these passages only with other content, so its recipe labels what they have now.
            covered += connection.execute(_LABEL_AFRESH, {"run": run}).rowcount
        complete_labels(connection)
    return covered


def drop_run(connection: Connection, name: str, force: bool = False) -> None:
    """Delete a run, and what was made from it. Without `force`, every passage must keep its content."""
    from corpus.runs.label import choose

    with writing(connection):
        runs = [row[0] for row in connection.execute(_WITH_ITS_LABELS, {"run": run_id(connection, name)})]
        labels = scalar(connection, _COMMONEST_LABELS)
        losses = connection.execute(_FALL_BACK, {"runs": runs}).fetchall()
        emptied, unlabelled = (sum(loss[column] for loss in losses) for column in (0, 1))
        if reverted := scalar(connection, _SUPERSEDED) or []:
            supersede_others(connection, reverted)
        if labels in runs and (successor := scalar(connection, _COMMONEST_LABELS)):
            choose(connection, successor)
        try:
            connection.execute("delete from store.run where id = any(%s)", [runs])
            remove_unused(connection)
        except psycopg.errors.ForeignKeyViolation:
            raise EmphoraError(f"a dataset was made from the run {name!r}, so it cannot be dropped") from None
        if (unlabelled or reverted) and not force:
            loss = (
                f"remove {emptied} passages from the corpus"
                if emptied
                else f"leave {unlabelled} passages unlabelled"
                if unlabelled
                else f"take {len(reverted)} passages back to an earlier text or recording"
            )
            raise EmphoraError(f"dropping {name!r} would {loss}; add --force if you mean it")


def remove_unused(connection: Connection) -> None:
    """Delete the texts, passages and books that no alignment is left for."""
    connection.execute(_REMOVE_UNUSED)
