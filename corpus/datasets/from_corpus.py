"""Freeze sentences or whole passages of the corpus."""

import hashlib
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corpus.datasets.clips import ClipPlan, copy_clips, plan_clips
from corpus.datasets.columns import choose_columns
from corpus.datasets.copying import copy_sentences
from corpus.datasets.dataset import Dataset, read_versions
from corpus.datasets.draft import Draft
from corpus.datasets.grouping import choose_unit, deal, fallbacks
from corpus.datasets.selection import condition_for
from corpus.datasets.splits import DEFAULT_UNIT, UNITS, SplitUnit
from corpus.db import freezing
from corpus.db.catalogue import MEASURE_LAYER, read_columns
from corpus.db.connection import Connection, scalar, show_run
from corpus.db.datasets import SpeakerShare, read_voices, record_splits
from corpus.db.word_table import view_schema
from corpus.errors import EmphoraError, UsageError
from corpus.prosody.features import NAMES
from corpus.records.revisions import audio_digest
from corpus.support.hashing import digest

_CREDITED = ("title", "author", "reader", "license", "source")


def freeze_corpus(draft: Draft, url: str) -> None:
    connection, whole, selection = draft.connection, draft.holds == "passages", draft.selection
    if draft.split_by not in (None, *(UNITS[:-1] if whole else UNITS)):
        raise UsageError(f"--split-by must be one of {', '.join(UNITS[:-1] if whole else UNITS)}")
    earlier = read_versions(connection, draft.name)
    show_run(connection, selection.run or None)
    # Sorts and hashes go to disk early, which costs little and keeps the server's memory level.
    connection.execute("set local work_mem = '4MB'")
    words, measures = view_schema(connection, "words"), list(NAMES) if whole else []
    carried = choose_columns(words, selection.columns or (), draft.holds, measures, bool(selection.clips))
    read = {*measures, *(each.column for each in carried)}
    layers = {each.layer for each in read_columns(connection, "words") if each.name in read}
    condition = condition_for(connection, url, selection, whole)
    left_out = pick_sentences(draft, condition)
    _split(draft)
    duplicates = {} if whole else draft.mark_repeats()
    if plan := plan_clips(connection, words, *selection.clips) if selection.clips else None:
        duplicates = plan.duplicates()
        _note_clips(draft, plan)
    if MEASURE_LAYER in layers:
        _measure(connection)
    sources = _record_sources(draft, MEASURE_LAYER in layers)
    runs = freezing.pin_runs(connection, draft.version_id, layers)
    if earlier:
        _note_other_labels(draft, earlier[-1], runs)
    scored = any(run["parameters"].get("method") == "prominence" for run in runs if run["kind"] == "label")
    scores = ["prominence"] if scored else []
    carried = [each for each in carried if each.name not in scores]
    lists = {name: name for name in (*scores, *measures)} | {each.name: each.column for each in carried}
    if plan:
        copy_clips(connection, draft.version_id, plan, words, lists)
    else:
        copy_sentences(connection, draft.version_id, words, lists, whole)
    draft.seal(
        "boundaries" if whole else "emphasis",
        duplicates,
        query=selection.query or None,
        runs=runs,
        sources=sources,
        measures=measures,
        scores=scores,
        columns=[each._asdict() for each in carried],
        corrected_sentences=scalar(connection, "select count(*) from picked where corrected"),
        **left_out,
    )


def _note_clips(draft: Draft, plan: ClipPlan) -> None:
    lengths = "{:g} to {:g} s".format(*draft.selection.clips or ())
    if not plan.clips:
        raise EmphoraError(f"no stretch of trusted words gives a clip of {lengths}; widen --clips")
    draft.notes.append(
        f"{sum(map(len, plan.clips.values())):,} clip(s) of {lengths}, {plan.length_s / 60:,.1f} minutes in "
        f"all, hold {plan.kept_s / plan.aligned_s:.1%} of the aligned speech that was selected."
    )


def _measure(connection: Connection) -> None:
    """Measure the picked passages that have no measures yet, since a version cannot gain them later."""
    if alignments := freezing.unmeasured_alignments(connection):
        from corpus.runs.measure import complete_measures

        complete_measures(connection, alignments)
        connection.execute("set local enable_seqscan = default")  # as it was before that wrote by key


def pick_sentences(draft: Draft, condition: str) -> dict[str, int]:
    """Fill the table `chosen`, and return how many sentences were left out."""
    connection = draft.connection
    freezing.choose_sentences(connection, condition)
    if scalar(connection, "select exists (select from chosen where not labelled)"):
        raise EmphoraError("some of these passages have no labels; run `emphora label` first")
    whole, notes = draft.holds == "passages", []
    keep_unusable = whole or draft.selection.include_unusable or draft.selection.clips
    if excluded := 0 if whole else connection.execute("delete from chosen where excluded").rowcount:
        notes.append(f"Left out {excluded:,} sentence(s) that a correction excludes.")
    if unusable := 0 if keep_unusable else connection.execute("delete from chosen where not usable").rowcount:
        notes.append(
            f"Left out {unusable:,} sentence(s) that are not wholly aligned or hold other speech; "
            "--include-unusable keeps them."
        )
    if draft.selection.clips:
        connection.execute("delete from chosen where not spoken")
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
    """Give each chosen sentence its split, in the table `picked`."""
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
    freezing.pick_chosen(connection, column, splits)


def _unit(draft: Draft, voices: Sequence[SpeakerShare]) -> str:
    """Return the dataset's unit. A new one takes the first, from the one asked for, with enough groups."""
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


def _record_sources(draft: Draft, measured: bool) -> list[dict[str, Any]]:
    """Store which passages the version draws on. Returns the books to credit."""
    books: Counter[tuple[str | None, ...]] = Counter()
    for passages in freezing.read_picked_passages(draft.connection, measured):
        rows = [
            (draft.version_id, p["number"], *p["runs"], _source_key(p), p["audio"], _digest(p))
            for p in passages
        ]
        freezing.write_sources(draft.connection, rows)
        books.update(tuple(passage[name] for name in _CREDITED) for passage in passages)
    return [{**dict(zip(_CREDITED, book, strict=True)), "passages": n} for book, n in books.items()]


def _source_key(passage: dict[str, Any]) -> str:
    """Name a passage in a way that is safe for a file, and the same in every corpus and version."""
    plain = unicodedata.normalize("NFKD", passage["passage"]).encode("ascii", "ignore").decode()
    name = "-".join(re.findall(r"[A-Za-z0-9]+", plain))[:60] or "passage"
    identity = json.dumps([passage["title"], passage["reader"], passage["passage"]])
    return f"{name}_{hashlib.sha256(identity.encode()).hexdigest()[:10]}"


def _digest(passage: dict[str, Any]) -> str | None:
    """Return the digest of the recording as it was aligned or, if that is not known, as it is now."""
    known, audio = audio_digest(passage["revision"]), Path(passage["audio"] or "")
    return digest(audio).hex() if not known and audio.is_file() else known
