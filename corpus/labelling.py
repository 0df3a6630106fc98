"""Label stored alignments, and make those labels current."""

import logging
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from psycopg.types.json import Jsonb

from corpus.db.block_measures import read_block_measures
from corpus.db.connection import Connection, plain_errors, scalar, writing
from corpus.db.labels import read_spoken_words, write_labels
from corpus.db.runs import digest_of, ensure_run, run_name
from corpus.errors import EmphoraError, UsageError
from corpus.labels.passages import Percentiles, by_prominence, label_words, speaker_percentiles
from corpus.labels.recipe import LabelRecipe, Method, Scope
from corpus.prosody.features import MEASURES_VERSION

if TYPE_CHECKING:
    from corpus.intake.pool import Jobs
    from corpus.intake.report import Progress
    from corpus.measuring import Measured

_UNMEASURED = """
    select array_agg(alignment_id) from store.passage left join store.run on run.id = measure_run_id
    where alignment_id is not null and parameters->'version' is distinct from %s
        and (%s or label_run_id is null)
"""
_CURRENT = """
    select alignment.id, alignment.run_id, measure_run_id, parameters->'uses_audio' = 'false'
    from store.passage
    join store.alignment on alignment.id = passage.alignment_id
    left join store.run on run.id = measure_run_id
    where %s or label_run_id is null order by 1
"""


class _Parents(NamedTuple):
    """The runs that a passage's labels are made from. Only prominence needs measures."""

    alignment_run: int
    measure_run: int | None = None

    @property
    def runs(self) -> list[int]:
        return [run for run in self if run is not None]


def label_corpus(
    connection: Connection,
    recipe: LabelRecipe,
    name: str | None = None,
    jobs: int | None = None,
    progress: "Progress | None" = None,
) -> str:
    """Label every passage's current alignment, all or nothing. Returns the run's name."""
    if name is not None and not (name.strip() and name.isprintable() and len(name) <= 100):
        raise UsageError("a run's name is 1 to 100 printable characters")
    # Before the transaction, so that an interruption keeps what was measured.
    if measured := _measure(connection, recipe, everything=True, jobs=jobs, progress=progress):
        measured.check()
    with writing(connection, by_key=True):
        run = _label_all(connection, recipe, name)
        choose(connection, run)
        made = run_name(connection, run)
    with plain_errors():
        connection.execute("analyze store.labelling, store.block_label, store.passage")
    return made


def choose(connection: Connection, run: int) -> None:
    """Have later passages labelled with this run's recipe."""
    connection.execute("update store.run set chosen_at = clock_timestamp() where id = %s", [run])


def label_as_chosen(connection: Connection, alignment_run: int, alignments: Sequence[int]) -> None:
    """Label with the recipe last chosen. One that pools or needs measures is left to `complete_labels`."""
    name, recipe = _last_chosen(connection)
    if recipe.scope != Scope.SPEAKER and recipe.method == Method.PAPER:
        _extend(connection, name, recipe, _Parents(alignment_run), alignments)


def prepare_labels(connection: Connection, jobs: "Jobs" = None) -> None:
    """Measure what `complete_labels` would. Called outside its transaction, this keeps no writer waiting."""
    with plain_errors():
        _, recipe = _last_chosen(connection)
    _measure_regardless(connection, recipe, everything=False, jobs=jobs)


def complete_labels(connection: Connection) -> None:
    """Label the passages that have no current labels."""
    prepare_labels(connection)
    name, recipe = _last_chosen(connection)
    unlabelled, _ = _current(connection, recipe, everything=False)
    if unlabelled and recipe.scope == Scope.SPEAKER:
        choose(connection, _label_all(connection, recipe, None))
        return
    for parents, alignments in unlabelled.items():
        _extend(connection, name, recipe, parents, alignments)


def _last_chosen(connection: Connection) -> tuple[str, LabelRecipe]:
    query = "select name, parameters from store.run where chosen_at is not null order by chosen_at desc"
    row = connection.execute(query).fetchone()
    return (
        (Method.PAPER.value, LabelRecipe()) if row is None else (row[0], LabelRecipe.from_parameters(row[1]))
    )


def _measure(
    connection: Connection,
    recipe: LabelRecipe,
    everything: bool,
    jobs: "Jobs" = None,
    allow_missing_audio: bool = False,
    progress: "Progress | None" = None,
) -> "Measured | None":
    """Measure what the recipe needs and lacks: of every passage, or of those without labels."""
    if recipe.method != Method.PROMINENCE:
        return None
    from corpus.measuring import measure_alignments

    with plain_errors():
        due = scalar(connection, _UNMEASURED, Jsonb(MEASURES_VERSION), everything)
    return measure_alignments(connection, due, jobs, allow_missing_audio, progress) if due else None


def _measure_regardless(
    connection: Connection, recipe: LabelRecipe, everything: bool, jobs: "Jobs" = None
) -> None:
    """Where labelling is the last step of other work, one bad recording must not undo that work."""
    measured = _measure(connection, recipe, everything, jobs, allow_missing_audio=True)
    for each in measured.outcomes if measured else ():
        if each.reason:
            logging.getLogger(__name__).warning("labelled from durations alone: %s", each.reason)


def _current(
    connection: Connection, recipe: LabelRecipe, everything: bool
) -> tuple[dict[_Parents, list[int]], list[int]]:
    """The current alignments by their runs, and those whose labels would have to do without their audio."""
    groups, unheard = defaultdict(list), []
    needs_measures = recipe.method == Method.PROMINENCE
    for alignment, run, measure_run, audio_is_lost in connection.execute(_CURRENT, [everything]):
        groups[_Parents(run, measure_run if needs_measures else None)].append(alignment)
        if needs_measures and audio_is_lost:
            unheard.append(alignment)
    return groups, unheard


def _extend(
    connection: Connection, name: str, recipe: LabelRecipe, parents: _Parents, alignments: Sequence[int]
) -> None:
    """Add to the run of this recipe that is made from these runs, or begin one that is named after `name`."""
    run = scalar(
        connection,
        """
        select id from store.run join store.run_parent on run_id = id
        where parent_id = %s and parameters = %s order by chosen_at desc nulls last, id limit 1
        """,
        parents.runs[-1],
        Jsonb(recipe.parameters()),
    )
    if run is None:
        taken = scalar(connection, "select true from store.run where name = %s", name)
        stem = f"{name}-{run_name(connection, parents.alignment_run)}" if taken else name
        run = ensure_run(connection, "label", recipe.parameters(), parents.runs, stem=stem)
    _apply(connection, run, recipe, parents, alignments)


def _label_all(connection: Connection, recipe: LabelRecipe, name: str | None) -> int:
    _measure_regardless(connection, recipe, everything=True)
    groups, unheard = _current(connection, recipe, everything=True)
    if not groups:
        raise EmphoraError("the corpus has no passages to label; add some with `emphora ingest` or `import`")
    parameters, by_speaker = recipe.parameters(), None
    if recipe.scope == Scope.SPEAKER:
        everything = sorted(alignment for group in groups.values() for alignment in group)
        parameters["inputs"], by_speaker = _pool_speakers(connection, recipe, everything)
    if unheard:
        # Once one of them is found again, its labels must be made anew.
        parameters["lost_audio"] = {"passages": len(unheard), "digest": digest_of(unheard)}
    runs = {run for parents in groups for run in parents.runs}
    run = ensure_run(connection, "label", parameters, runs, stem=str(recipe.method), name=name)
    for parents, alignments in groups.items():
        _apply(connection, run, recipe, parents, alignments, by_speaker)
    return run


def _pool_speakers(
    connection: Connection, recipe: LabelRecipe, alignments: Sequence[int]
) -> tuple[dict[str, object], Percentiles]:
    """A record of what was pooled, and the percentiles. A book with no reader named counts as one person."""
    rows = connection.execute(
        """
        select speaker.id, speaker.name, book_id
        from store.speaker join store.passage on passage.id = passage_id order by 1
        """
    )
    people: dict[int, Hashable] = {speaker: name or book for speaker, name, book in rows}
    words = (batch.words for batch in read_spoken_words(connection, alignments))
    inputs: dict[str, object] = {"passages": len(alignments), "digest": digest_of([alignments, people])}
    return inputs, speaker_percentiles(words, people, recipe)


def _apply(
    connection: Connection,
    run: int,
    recipe: LabelRecipe,
    parents: _Parents,
    alignments: Sequence[int],
    by_speaker: Percentiles | None = None,
) -> None:
    query = "select alignment_id from store.labelling where alignment_id = any(%b::int[]) and run_id = %s"
    done = {row[0] for row in connection.execute(query, [list(alignments), run])}
    for batch in read_spoken_words(connection, [each for each in alignments if each not in done]):
        labels = label_words(batch.words, recipe, by_speaker)
        if parents.measure_run is not None:
            measures = read_block_measures(connection, parents.measure_run, batch.blocks)
            labels = by_prominence(labels, batch.words, measures, recipe.cutoff)
        write_labels(connection, run, batch, labels)
    connection.execute(
        "update store.passage set label_run_id = %s where alignment_id = any(%b::int[])",
        [run, list(alignments)],
    )
