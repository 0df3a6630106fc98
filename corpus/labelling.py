"""Label stored alignments, and make those labels current."""

from collections.abc import Hashable, Sequence

from psycopg.types.json import Jsonb

from corpus.db.connection import Connection, scalar, writing
from corpus.db.labels import read_spoken_words, write_labels
from corpus.db.runs import digest_of, ensure_run, run_name
from corpus.errors import EmphoraError, UsageError
from corpus.labels.passages import Percentiles, label_words, speaker_percentiles
from corpus.labels.recipe import LabelRecipe, Scope

_DEFAULT_NAME = "paper"


def label_corpus(connection: Connection, recipe: LabelRecipe, name: str | None = None) -> str:
    """Label every passage's current alignment, all or nothing. Returns the run's name."""
    if name is not None and not (name.strip() and name.isprintable() and len(name) <= 100):
        raise UsageError("a run's name is 1 to 100 printable characters")
    with writing(connection, by_key=True):
        run = _label_all(connection, recipe, name)
        choose(connection, run)
        made = run_name(connection, run)
    connection.execute("analyze store.labelling, store.block_label, store.passage")
    return made


def choose(connection: Connection, run: int) -> None:
    """Have later passages labelled with this run's recipe."""
    connection.execute("update store.run set chosen_at = clock_timestamp() where id = %s", [run])


def label_as_chosen(connection: Connection, alignment_run: int, alignments: Sequence[int]) -> None:
    """Label with the recipe last chosen. One that pools speakers is left to `complete_labels`."""
    name, recipe = _last_chosen(connection)
    if recipe.scope == Scope.SPEAKER:
        return
    run = scalar(
        connection,
        """
        select id from store.run join store.run_parent on run_id = id
        where parent_id = %s and parameters = %s order by chosen_at desc nulls last, id limit 1
        """,
        alignment_run,
        Jsonb(recipe.parameters()),
    )
    if run is None:
        taken = scalar(connection, "select true from store.run where name = %s", name)
        stem = f"{name}-{run_name(connection, alignment_run)}" if taken else name
        run = ensure_run(connection, "label", recipe.parameters(), [alignment_run], stem=stem)
    _apply(connection, run, recipe, alignments)


def complete_labels(connection: Connection) -> None:
    """Label the passages that have no current labels."""
    rows = connection.execute(
        """
        select alignment.run_id, array_agg(alignment.id)
        from store.passage join store.alignment on alignment.id = passage.alignment_id
        where passage.label_run_id is null group by 1 order by 1
        """
    ).fetchall()
    _, recipe = _last_chosen(connection)
    if rows and recipe.scope == Scope.SPEAKER:
        choose(connection, _label_all(connection, recipe, None))
    for alignment_run, alignments in rows:
        label_as_chosen(connection, alignment_run, alignments)


def _last_chosen(connection: Connection) -> tuple[str, LabelRecipe]:
    query = "select name, parameters from store.run where chosen_at is not null order by chosen_at desc"
    row = connection.execute(query).fetchone()
    return (_DEFAULT_NAME, LabelRecipe()) if row is None else (row[0], LabelRecipe.from_parameters(row[1]))


def _label_all(connection: Connection, recipe: LabelRecipe, name: str | None) -> int:
    current = connection.execute(
        "select a.id, run_id from store.alignment as a join store.passage on alignment_id = a.id order by 1"
    ).fetchall()
    if not current:
        raise EmphoraError("the corpus has no passages to label; add some with `emphora ingest` or `import`")
    alignments, parameters, by_speaker = [row[0] for row in current], recipe.parameters(), None
    if recipe.scope == Scope.SPEAKER:
        parameters["inputs"], by_speaker = _pool_speakers(connection, recipe, alignments)
    run = ensure_run(
        connection, "label", parameters, {row[1] for row in current}, stem=_DEFAULT_NAME, name=name
    )
    _apply(connection, run, recipe, alignments, by_speaker)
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
    alignments: Sequence[int],
    by_speaker: Percentiles | None = None,
) -> None:
    query = "select alignment_id from store.labelling where alignment_id = any(%b::int[]) and run_id = %s"
    done = {row[0] for row in connection.execute(query, [list(alignments), run])}
    for batch in read_spoken_words(connection, [each for each in alignments if each not in done]):
        write_labels(connection, run, batch, label_words(batch.words, recipe, by_speaker))
    connection.execute(
        "update store.passage set label_run_id = %s where alignment_id = any(%b::int[])",
        [run, list(alignments)],
    )
