"""Read and change which runs are current for each passage. A change needs the write lock."""

from collections.abc import Iterable

from corpus.db.connection import Connection, scalar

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
_WITH_ITS_LABELS = """
    select %(run)s::int union all
    select run_id from store.run_parent join store.run on run.id = parent_id
    where parent_id = %(run)s and kind = 'measure'
"""


def make_shown_current(connection: Connection, run: int) -> int:
    """Make current what the views show under this run. Return the number of passages that it covers."""
    connection.execute("update store.layering set chosen_at = clock_timestamp() where run_id = %s", [run])
    return connection.execute(_USE, [run]).rowcount


def unlabel_other_content(connection: Connection, run: int) -> int:
    """Clear the labels of passages that the label run has only with other content. Return their number."""
    return connection.execute(_LABEL_AFRESH, {"run": run}).rowcount


def commonest_label_run(connection: Connection) -> int | None:
    run: int | None = scalar(
        connection, "select mode() within group (order by label_run_id) from store.passage"
    )
    return run


def with_dependent_runs(connection: Connection, run: int) -> list[int]:
    """List a run and, for a measure run, the label runs that were made from it."""
    return [row[0] for row in connection.execute(_WITH_ITS_LABELS, {"run": run})]


def fall_back(connection: Connection, runs: list[int]) -> tuple[int, int]:
    """Move passages off these runs. Return how many are left with no alignment, and with no labels."""
    losses = connection.execute(_FALL_BACK, {"runs": runs}).fetchall()
    return sum(emptied for emptied, _ in losses), sum(unlabelled for _, unlabelled in losses)


def superseded_in_use(connection: Connection) -> list[int]:
    """List the superseded revisions that are some passage's current content."""
    return scalar(connection, _SUPERSEDED) or []


def make_current(
    connection: Connection, alignments: Iterable[int], over_other_revisions_only: bool = False
) -> None:
    """Make alignments current.

    With `over_other_revisions_only`, a run that the user chose for the same content stays in use, and so
    does that content as people have mended it.
    """
    connection.execute(
        """
        update store.passage set alignment_id = alignment.id, label_run_id = null, measure_run_id = (
            select run_id from store.measuring where measuring.alignment_id = alignment.id
            order by run_id = passage.measure_run_id desc, run_id desc limit 1
        )
        from store.alignment
        where alignment.id = any(%b::int[]) and passage.id = alignment.passage_id
            and not (%s and exists (
                select from store.alignment as present
                join store.revision as shown on shown.id = present.revision_id
                join store.revision as given on given.id = alignment.revision_id
                where present.id = passage.alignment_id
                    and starts_with(shown.digest || ':', given.digest || ':')
            ))
        """,
        [list(alignments), over_other_revisions_only],
    )


def emphatic_words(connection: Connection, alignments: list[int]) -> dict[int, int | None]:
    """Count the emphatic words of those of these alignments that are current."""
    rows = connection.execute(
        """
        select alignment_id, (
            select emphatic from store.labelling
            where (alignment_id, run_id) = (passage.alignment_id, passage.label_run_id)
        )
        from store.passage where alignment_id = any(%b::int[])
        """,
        [alignments],
    )
    return dict(rows.fetchall())


def current_alignments(connection: Connection) -> list[int]:
    query = "select array_remove(array_agg(alignment_id), null) from store.passage"
    return scalar(connection, query) or []
