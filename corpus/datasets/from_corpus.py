"""Freeze sentences or whole passages of the corpus."""

import hashlib
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from psycopg.rows import dict_row

from corpus.datasets.dataset import Dataset, read_versions
from corpus.datasets.draft import Draft
from corpus.datasets.grouping import choose_unit, deal, fallbacks
from corpus.datasets.selection import condition_for
from corpus.datasets.splits import DEFAULT_UNIT, UNITS, SplitUnit
from corpus.db.connection import Connection, scalar, show_run
from corpus.db.copy import copy_rows, typed
from corpus.db.datasets import SpeakerShare, read_voices, record_splits
from corpus.errors import EmphoraError, UsageError
from corpus.prosody.features import NAMES
from corpus.records.revisions import audio_digest
from corpus.support.hashing import digest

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


def freeze_corpus(draft: Draft, url: str) -> None:
    connection, whole, selection = draft.connection, draft.holds == "passages", draft.selection
    if draft.split_by not in (None, *(UNITS[:-1] if whole else UNITS)):
        raise UsageError(f"--split-by must be one of {', '.join(UNITS[:-1] if whole else UNITS)}")
    earlier = read_versions(connection, draft.name)
    show_run(connection, selection.run or None)
    # Sorts and hashes go to disk early, which costs little and keeps the server's memory level.
    connection.execute("set local work_mem = '4MB'")
    condition = condition_for(connection, url, selection, whole)
    left_out = _pick(draft, condition, keep_unusable=whole or bool(selection.include_unusable))
    _split(draft)
    duplicates = {} if whole else draft.mark_repeats()
    if whole:
        _measure(connection)
    runs, sources = _record_sources(draft)
    if earlier:
        _note_other_labels(draft, earlier[-1], runs)
    measures = list(NAMES) if whole else []
    scored = any(run["parameters"].get("method") == "prominence" for run in runs if run["kind"] == "label")
    copying = {"version": draft.version_id, "whole": whole, "measures": measures, "scored": scored}
    connection.execute(_COPY_SENTENCES.read_text(encoding="utf-8"), copying, prepare=False)
    draft.seal(
        "boundaries" if whole else "emphasis",
        duplicates,
        query=selection.query or None,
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
        from corpus.runs.measure import complete_measures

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


def _split(draft: Draft) -> None:
    """Make the table `picked`: what was chosen, with its split."""
    connection = draft.connection
    voices = read_voices(connection, draft.dataset_id)
    unit = _unit(draft, voices)
    draft.open(unit)
    if unit == "sentence":
        column = "text_key"
        sizes = connection.execute("select text_key, sum(words) from chosen group by 1").fetchall()
        assigned = draft.assign([SplitUnit(text.hex, text.hex, words) for text, words in sizes])
        splits = {text: split for (text, _), split in zip(sizes, assigned, strict=True)}
        if draft.groups_needed > 1:
            draft.notes.append(
                "Each recording is divided between the splits, so scores on dev and test do not show how a "
                "model does on new recordings or voices."
            )
    else:
        column = "speaker_id"
        splits, notes = deal(voices, unit, draft.shares)
        draft.notes += notes
        if not splits:
            raise EmphoraError(f"there are no sentences to freeze: {' '.join(notes)}")
        new = [voice.speaker_id for voice in voices if not voice.split and voice.speaker_id in splits]
        record_splits(connection, draft.dataset_id, {speaker: splits[speaker] for speaker in new})
    connection.execute("create temp table picked (like chosen, split store.split, repeated boolean)")
    connection.execute(
        f"""
        insert into picked
        select chosen.*, dealt.split::store.split, false
        from chosen join unnest(%b, %b::text[]) as dealt (key, split) on dealt.key = chosen.{column}
        """,
        [list(splits), list(splits.values())],
    )


def _unit(draft: Draft, voices: Sequence[SpeakerShare]) -> str:
    """The dataset's unit; for a new one, the first from the one asked for that has enough groups."""
    asked = draft.split_by
    if draft.unit:
        if asked in (None, draft.unit, *draft.unit.split("+")):
            return draft.unit
        assert asked
        # The command that made the first version, and fell back, goes on working as the corpus grows.
        if draft.unit not in fallbacks(asked):
            return asked  # which `Draft.open` refuses
        draft.notes.append(f"Split by {draft.unit}, as before; only a new name can be split by {asked}.")
        return draft.unit
    unit, obstacles = choose_unit(voices, asked or DEFAULT_UNIT, draft.shares, draft.holds == "passages")
    if found := ", ".join(sorted(obstacles)):
        draft.notes.append(f"Too few groups for {draft.groups_needed} splits ({found}): split by {unit}.")
    elif unit != (asked or DEFAULT_UNIT):
        draft.notes.append("Too many speakers share books to keep those apart: split by speaker.")
    return unit


def _note_other_labels(draft: Draft, earlier: Dataset, runs: list[dict[str, Any]]) -> None:
    before, now = (
        {run["name"] for run in each if run["kind"] == "label"} for each in (earlier.details["runs"], runs)
    )
    if before.isdisjoint(now) and not draft.selection.run:
        draft.notes.append(
            f"The labels are from the run {', '.join(sorted(now))}, and those of {earlier} were from "
            f"{', '.join(sorted(before))}; --run chooses."
        )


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
