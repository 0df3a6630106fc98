"""Freeze sentences or whole passages of the corpus."""

import hashlib
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from psycopg.rows import dict_row

from corpus.datasets.draft import Draft
from corpus.datasets.selection import Selection, condition_for
from corpus.datasets.splits import UNITS, Cell, key
from corpus.db.connection import Connection, scalar, show_run
from corpus.db.copy import copy_rows, typed
from corpus.errors import EmphoraError, UsageError
from corpus.intake.files import audio_digest, digest
from corpus.prosody.features import NAMES

_COPY_SENTENCES = Path(__file__).with_name("copy_sentences.sql")
_CREDITED = ("title", "author", "reader", "license", "source")
_SOURCE = typed(
    int4="version_id number alignment_id label_run_id measure_run_id", text="key audio audio_digest"
)
_SOURCES = """
    select
        row_number() over (order by title collate "C", book.reader collate "C", passage collate "C")
            as number,
        array[alignment_id, shown.label_run_id, case when %s then shown.measure_run_id end] as runs,
        title, book.reader, author, license, source, passage, audio, revision
    from passages join store.shown using (passage_id) join store.book on book.id = book_id
    where passage_id in (select passage_id from picked)
    order by number
"""


class _Voice(NamedTuple):
    """One speaker's share of one passage."""

    speaker_id: int
    passage_id: int
    title: str
    reader: str | None
    passage: str
    chapter: str
    label: str
    speaker: str | None
    words: int

    def cell(self, unit: str) -> Cell:
        passage = key("passage", self.title, self.reader, self.passage)
        if unit == "speaker":
            voice = key("voice", self.title, self.reader, self.passage, self.label)
            # A book with no named reader is taken to have one of its own.
            return Cell(voice, key("speaker", self.speaker, None if self.speaker else self.title), self.words)
        # By title alone: two readings of a book have the same sentences.
        groups = {"book": key("book", self.title), "chapter": key("chapter", self.title, self.chapter)}
        return Cell(passage, groups.get(unit, passage), self.words)


def freeze_corpus(
    draft: Draft, selection: Selection | None, run: str | None, split_by: str | None, unusable: bool
) -> None:
    connection, whole = draft.connection, draft.holds == "passages"
    if split_by not in (None, *(UNITS[:-1] if whole else UNITS)):
        raise UsageError(f"--split-by must be one of {', '.join(UNITS[:-1] if whole else UNITS)}")
    show_run(connection, run)
    # Sorts and hashes go to disk early, which costs little and keeps the server's memory level.
    connection.execute("set local work_mem = '4MB'")
    condition = "true" if selection is None else condition_for(connection, selection, whole)
    left_out = _pick(draft, condition, keep_unusable=whole or unusable)
    _split(draft, split_by)
    duplicates = {} if whole else draft.drop_duplicates()
    if whole:
        _measure(connection)
    runs, sources = _record_sources(draft)
    measures = list(NAMES) if whole else []
    scored = any(run["parameters"].get("method") == "prominence" for run in runs if run["kind"] == "label")
    copying = {"version": draft.version_id, "whole": whole, "measures": measures, "scored": scored}
    connection.execute(_COPY_SENTENCES.read_text(encoding="utf-8"), copying, prepare=False)
    draft.seal(
        "boundaries" if whole else "emphasis",
        duplicates,
        query=selection and selection.asked,
        runs=runs,
        sources=sources,
        measures=measures,
        scores=["prominence"] if scored else [],
        corrected_sentences=scalar(connection, "select count(*) from picked where corrected"),
        **left_out,
    )


def _measure(connection: Connection) -> None:
    """A version never changes, so whatever a boundary model will need of its passages is measured now."""
    alignments = scalar(
        connection,
        """
        select array_agg(alignment_id order by alignment_id) from store.shown
        where measure_run_id is null and passage_id in (select passage_id from picked)
        """,
    )
    if alignments:
        from corpus.measuring import complete_measures

        complete_measures(connection, alignments)
        connection.execute("set local enable_seqscan = default")  # as it was before that wrote by key


def _pick(draft: Draft, condition: str, keep_unusable: bool) -> dict[str, int]:
    """Fill the table `chosen`, and return how many sentences were left out."""
    connection = draft.connection
    connection.execute(
        f"""
        create temp table chosen on commit drop as
        select
            sentence_id, passage_id, sentence.speaker_id, words, usable, corrected, excluded,
            label_run_id is not null as labelled,
            store.text_key(sentence.tokens, sentence.is_word)
        from (select * from sentences where {condition}) as each
        join store.sentence on sentence.id = sentence_id
        """
    )
    if scalar(connection, "select exists (select from chosen where not labelled)"):
        raise EmphoraError("some of these passages have no labels; run `emphora label` first")
    whole, notes = draft.holds == "passages", []
    if excluded := 0 if whole else connection.execute("delete from chosen where excluded").rowcount:
        notes.append(f"Left out {excluded:,} sentence(s) that a correction excludes.")
    if unusable := 0 if keep_unusable else connection.execute("delete from chosen where not usable").rowcount:
        notes.append(
            f"Left out {unusable:,} sentence(s) that are not wholly aligned or hold other speech; "
            "--include-unusable keeps them."
        )
    if not scalar(connection, "select exists (select from chosen)"):
        reason = (
            "the corpus is empty; `ingest` or `import` first"
            if condition == "true"
            else "the query selects none"
        )
        raise EmphoraError(f"there are no sentences to freeze: {' '.join(notes) or reason}")
    draft.notes += notes
    connection.execute("analyze chosen")
    return {"unusable_left_out": unusable, "excluded_left_out": excluded}


def _split(draft: Draft, split_by: str | None) -> None:
    """Make the table `picked`: what was chosen, with its split."""
    connection = draft.connection
    rows = connection.execute(
        """
        select speaker.id, passage.id, title, reader, passage.name, chapter, label, speaker.name, words
        from (select speaker_id, sum(words) as words from chosen group by speaker_id) as share
        join store.speaker on speaker.id = speaker_id
        join store.passage on passage.id = speaker.passage_id
        join store.book on book.id = passage.book_id
        """
    )
    voices = [_Voice(*row) for row in rows]
    unit = _unit(draft, voices, split_by)
    draft.open(unit)
    if unit == "sentence":
        column = "text_key"
        sizes = connection.execute("select text_key, sum(words) from chosen group by 1").fetchall()
        keys, cells = [text for text, _ in sizes], [Cell(text.hex, text.hex, words) for text, words in sizes]
    else:
        column = "speaker_id"
        keys, cells = [voice.speaker_id for voice in voices], [voice.cell(unit) for voice in voices]
    connection.execute("create temp table picked (like chosen, split store.split)")
    connection.execute(
        f"""
        insert into picked
        select chosen.*, dealt.split::store.split
        from chosen join unnest(%b, %b::text[]) as dealt (key, split) on dealt.key = chosen.{column}
        """,
        [keys, draft.assign(cells)],
    )


def _unit(draft: Draft, voices: Sequence[_Voice], asked: str | None) -> str:
    """The dataset's unit; for a new one, the first from `asked` on that has enough groups."""
    whole = draft.holds == "passages"
    # A whole passage cannot follow each of its speakers to their splits.
    shared = whole and len({v.passage_id for v in voices}) < len(voices)
    if draft.unit == "speaker" and shared:
        raise EmphoraError(
            f"{draft.name} is split by speaker, and some passages have several; use another name"
        )
    if draft.unit and asked in (None, draft.unit):
        return draft.unit
    obstacles = []
    *coarser, unit = UNITS[UNITS.index(asked or "book") : -1 if whole else None]
    for candidate in coarser:
        groups = len({voice.cell(candidate).group for voice in voices})
        if candidate == "speaker" and shared:
            obstacles.append("several speakers in a passage")
        elif groups < draft.groups_needed:
            obstacles.append(f"{groups} {candidate}{'s' * (groups > 1)}")
        else:
            unit = candidate
            break
    if draft.unit:
        # The command that made the first version, and fell back, goes on working as the corpus grows.
        assert asked
        fell_back = UNITS.index(asked) < UNITS.index(draft.unit)
        if fell_back:
            draft.notes.append(f"Split by {draft.unit}, as before; only a new name can be split by {asked}.")
        return draft.unit if fell_back else asked
    if obstacles:
        draft.notes.append(
            f"Too few groups for {draft.groups_needed} splits ({', '.join(obstacles)}): split by {unit}."
        )
    return unit


def _record_sources(draft: Draft) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Pin the passages and runs under the version. Returns the runs, and the books to credit."""
    connection = draft.connection
    books: Counter[tuple[str | None, ...]] = Counter()
    with connection.cursor("sources", row_factory=dict_row) as cursor:
        cursor.execute(_SOURCES, [draft.holds == "passages"])
        while passages := cursor.fetchmany(1000):
            rows = [
                (draft.version_id, p["number"], *p["runs"], _source_key(p), p["audio"], _digest(p))
                for p in passages
            ]
            copy_rows(connection, "store.dataset_source", _SOURCE, rows)
            books.update(tuple(passage[name] for name in _CREDITED) for passage in passages)
    sources = [{**dict(zip(_CREDITED, book, strict=True)), "passages": n} for book, n in books.items()]
    return _pin_runs(connection, draft.version_id), sources


def _pin_runs(connection: Connection, version_id: int | None) -> list[dict[str, Any]]:
    cursor = connection.cursor(row_factory=dict_row)
    return cursor.execute(
        """
        with pinned as (
            insert into store.dataset_run
            select distinct
                version_id, unnest(array_remove(array[run_id, measure_run_id, label_run_id], null))
            from store.dataset_source join store.alignment on alignment.id = alignment_id
            where version_id = %s
            returning run_id
        )
        select name, kind, parameters from store.run where id in (table pinned)
        order by kind, name collate "C"
        """,
        [version_id],
    ).fetchall()


def _source_key(passage: dict[str, Any]) -> str:
    """A name for a passage that is safe as a file's, and the same in every corpus and version."""
    plain = unicodedata.normalize("NFKD", passage["passage"]).encode("ascii", "ignore").decode()
    name = "-".join(re.findall(r"[A-Za-z0-9]+", plain))[:60] or "passage"
    identity = json.dumps([passage["title"], passage["reader"], passage["passage"]])
    return f"{name}_{hashlib.sha256(identity.encode()).hexdigest()[:10]}"


def _digest(passage: dict[str, Any]) -> str | None:
    """That of the audio as it was aligned, or failing that, as it is now."""
    known, audio = audio_digest(passage["revision"]), Path(passage["audio"] or "")
    return digest(audio).hex() if not known and audio.is_file() else known
