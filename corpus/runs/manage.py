"""List runs, put them to use, and drop them."""

from typing import Any

import psycopg
from psycopg.rows import dict_row

from corpus.db import current
from corpus.db.books import supersede_others
from corpus.db.connection import Connection, reading, run_id, scalar, show_run, writing
from corpus.db.label_runs import choose, read_recipes
from corpus.db.removal import delete_runs, remove_unused
from corpus.db.runs import count_measured_with_audio
from corpus.errors import EmphoraError
from corpus.labels.recipe import LabelRecipe
from corpus.records.rows import Rows

_LISTED = "name, kind, parent, passages, current_passages, created_at"


def list_runs(connection: Connection) -> Rows:
    with reading(connection):
        return Rows(
            _LISTED.split(", "), connection.execute(f"select {_LISTED} from runs order by run_id").fetchall()
        )


def describe_run(connection: Connection, name: str) -> dict[str, Any]:
    """Return a run's row of `runs`, with counts of the words that it holds."""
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
            run["passages_with_audio"] = count_measured_with_audio(connection, run_id(connection, name))
    return run


def use_run(connection: Connection, name: str) -> int:
    """Make a run current for the passages that it covers. Returns their number."""
    from corpus.runs.label import complete_labels, measure_for_labels

    with writing(connection):
        run = run_id(connection, name)
        show_run(connection, name)
        covered = current.make_shown_current(connection, run)
        if scalar(connection, "select kind = 'label' from runs where run_id = %s", run):
            choose(connection, run)
            # The run has these passages only with other content, so its recipe labels what they have now.
            covered += current.unlabel_other_content(connection, run)
            if LabelRecipe.repeats(read_recipes(connection)[run][1]):
                # What it keeps for a dataset may rest on fewer clips than the speaker's other passages do.
                measure_for_labels(connection, [])
        complete_labels(connection)
    return covered


def drop_run(connection: Connection, name: str, force: bool = False) -> None:
    """Delete a run, and what was made from it. Without `force`, every passage must keep its content."""
    with writing(connection):
        runs = current.with_dependent_runs(connection, run_id(connection, name))
        labels = current.commonest_label_run(connection)
        emptied, unlabelled = current.fall_back(connection, runs)
        if reverted := current.superseded_in_use(connection):
            supersede_others(connection, reverted)
        if labels in runs and (successor := current.commonest_label_run(connection)):
            choose(connection, successor)
        try:
            delete_runs(connection, runs)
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
