"""Corrections by way of Praat.

An exported TextGrid says what it was made from. It is compared with that, and not with the corpus as it is
now, so only what the person changed comes back, whatever has been relabelled or corrected in the meantime.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from corpus.corrections.layer import SAME_S, build_layer, neighbour
from corpus.corrections.placing import Action, add_corrections, undo_corrections
from corpus.datasets.dataset import find_dataset
from corpus.datasets.parts import read_part, read_phones
from corpus.db.connection import Connection, scalar
from corpus.db.corrections import Aligned, Edit, Layer, Word, read_aligned, read_corrections
from corpus.db.runs import digest_of
from corpus.errors import EmphoraError
from corpus.formats.dataset_grids import ORIGIN_TIER, format_part
from corpus.formats.examples import Example, Part
from corpus.formats.grid_edits import GridEdits, read_edits
from corpus.formats.textgrid import parse_textgrid
from corpus.intake.files import Paths, find_files
from corpus.intake.report import Report
from corpus.text.decoding import clean, read_text

_OF_DATASET = re.compile(r"dataset (\S+) (train|dev|test) (\S+) (\w+)")
_OF_PASSAGE = re.compile(r"alignment (\d{1,9}) labels (\d{1,9}) corrections (\S+) (\w+)")
_SENTENCES = """
    select sentence.id, text, speaker.name, label.levels, label.emphatic::text, label.scored is not null
    from store.block
    join store.aligned_sentence on aligned_sentence.block_id = block.id
    join store.sentence on sentence.id = sentence_id
    join store.speaker on speaker.id = speaker_id
    join store.block_label as label on (label.block_id, label.run_id) = (block.id, %s)
    where block.alignment_id = %s
"""

# A time as exported and as it is now, by a word's index.
Moves = dict[int, tuple[float, float]]


@dataclass(frozen=True)
class Imported:
    """`undone` are those of an earlier import of the same file that it no longer holds."""

    file: str
    made: list[int] = field(default_factory=list)
    undone: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    error: str | None = None


class _Export(NamedTuple):
    aligned: Aligned
    sentence_ids: list[int]
    part: Part


def passage_textgrid(connection: Connection, passage_id: int) -> str:
    shown = connection.execute(
        """
        select alignment_id, label_run_id, (
            select max(greatest(created_at, undone_at)) from store.correction
            where passage_id = shown.passage_id
        )
        from store.shown where passage_id = %s and label_run_id is not null
        """,
        [passage_id],
    ).fetchone()
    if shown is None:
        raise EmphoraError(f"the run shown has no labelled passage {passage_id}")
    return format_part(_of_passage(connection, *shown).part)


def import_textgrids(connection: Connection, action: Action, paths: Paths) -> list[Imported]:
    report = Report()
    files = [path for path, top in find_files(paths, report) if not top or path.suffix.lower() == ".textgrid"]
    results = [Imported(str(each.file), error=each.message) for each in report.outcomes]
    for path in sorted(files):
        try:
            with connection.transaction():
                results.append(import_textgrid(connection, action, path))
        except EmphoraError as error:
            results.append(Imported(str(path), error=str(error)))
    if not results:
        raise EmphoraError("there are no .TextGrid files there")
    return results


def import_textgrid(
    connection: Connection, action: Action, path: Path, passage_id: int | None = None, name: str | None = None
) -> Imported:
    name = name or str(path)
    grid = parse_textgrid(read_text(path), name)
    origin = "".join(each[2] for tier in grid.tiers if tier.name == ORIGIN_TIER for each in tier.intervals)
    export = _find_export(connection, origin.strip(), name)
    if passage_id not in (None, export.aligned.passage_id):
        raise EmphoraError(f"{name} is of another passage; choose the file that was exported from this one")
    found = read_edits(export.part, grid, name)
    edits = _edits(export, found)
    source = f"{clean(Path(name).name)} (export {digest_of(origin.strip())[:8]})"
    earlier = connection.execute(
        """
        select id, kind::text, first_word, last_word, text, was, emphatic, time_s, shared
        from store.correction
        where passage_id = %s and source = %s and author = %s and undone_at is null
        """,
        [export.aligned.passage_id, source, action.author],
    )
    taken, wanted = {Edit(*row): number for number, *row in earlier}, set(edits)
    undone = sorted(number for edit, number in taken.items() if edit not in wanted)
    undo_corrections(connection, action, undone)
    try:
        made = add_corrections(
            connection, action, export.aligned, [e for e in edits if e not in taken], source
        )
    except EmphoraError as error:
        raise EmphoraError(f"{name}: {error}") from None
    return Imported(name, made, undone, found.notes)


def _find_export(connection: Connection, origin: str, name: str) -> _Export:
    export = None
    if match := _OF_DATASET.fullmatch(origin):
        export = _of_dataset(connection, *match.groups()[:3])
    elif (match := _OF_PASSAGE.fullmatch(origin)) and scalar(
        connection,
        "select true from store.labelling where (alignment_id, run_id) = (%s, %s)",
        *match.groups()[:2],
    ):
        try:
            at = None if match[3] == "none" else datetime.fromisoformat(match[3])
        except ValueError:
            at = None
        export = _of_passage(connection, int(match[1]), int(match[2]), at)
    if not match:
        raise EmphoraError(
            f"{name} was not exported by Emphora, or its tier {ORIGIN_TIER!r} was changed; "
            "start from `emphora corrections export`, or add it as an alignment with `emphora import`"
        )
    if export is None or export.part.origin != origin:
        raise EmphoraError(f"{name} comes from another corpus, or from a run since dropped; export it again")
    return export


def _of_dataset(connection: Connection, reference: str, split: str, key: str) -> _Export | None:
    try:
        found = read_part(find_dataset(connection, reference), split, key)
    except EmphoraError:
        return None
    return found and _Export(read_aligned(connection, found[0]), *found[1:])


def _of_passage(connection: Connection, alignment_id: int, label_run: int, at: datetime | None) -> _Export:
    """With the corrections that stood at a time, or with none."""
    aligned = read_aligned(connection, alignment_id)
    layer = build_layer(aligned, read_corrections(connection, aligned.passage_id, at) if at else [])
    stored = {row[0]: row[1:] for row in connection.execute(_SENTENCES, [label_run, alignment_id])}
    timed = _timed_words(aligned)
    sentences = [_sentence(aligned, layer, indexes, *stored[number]) for number, indexes in timed.items()]
    content = [[each[column] for column in ("tokens", "starts", "ends", "labels")] for each in sentences]
    moment = at.astimezone(UTC).isoformat() if at else "none"
    origin = f"alignment {alignment_id} labels {label_run} corrections {moment} {digest_of(content)[:12]}"
    phones = read_phones(connection, alignment_id, list(timed), sentences)
    return _Export(aligned, list(timed), Part("", "", origin, aligned.duration_s, None, sentences, phones))


def _timed_words(aligned: Aligned) -> dict[int, list[int]]:
    """Their indexes, by sentence."""
    timed = (index for index, word in enumerate(aligned.words) if word.slot is not None)
    return {key: list(group) for key, group in groupby(timed, lambda index: aligned.words[index].sentence_id)}


def _sentence(
    aligned: Aligned,
    layer: Layer,
    indexes: list[int],
    text: str,
    speaker: str | None,
    levels: bytes,
    labels: str,
    scored: bool,
) -> Example:
    """As much of a dataset's example as a TextGrid shows."""
    columns: dict[str, list[Any]] = defaultdict(list)
    for index in indexes:
        word = aligned.words[index]
        assert word.slot is not None
        start_s, end_s = layer.spans.get(index, (word.time("start"), word.time("end")))
        has_label = levels[word.slot] or (scored and word.status == "aligned") or index in layer.labels
        label = int(layer.labels.get(index, labels[word.slot] == "1")) if has_label else None
        values: Example = {
            "tokens": word.text,
            "spoken": None,
            "labels": label,
            "levels": levels[word.slot] or None,
        }
        values |= {"starts": round(start_s, 6), "ends": round(end_s, 6), "corrected": index in layer.spans}
        for name, value in values.items():
            columns[name].append(value)
    excluded = aligned.words[indexes[0]].sentence_id in layer.excluded
    span = {"start_s": min(columns["starts"]), "end_s": max(columns["ends"])}
    return {"text": "" if excluded else text, "speaker": speaker, **span, **columns}


def _edits(export: _Export, found: GridEdits) -> list[Edit]:
    words, timed = export.aligned.words, _timed_words(export.aligned)
    labels, starts, ends = (
        {
            timed[export.sentence_ids[sentence]][number]: change
            for (sentence, number), change in changes.items()
        }
        for changes in (found.labels, found.starts, found.ends)
    )
    edits = [
        Edit("label", index + 1, index + 1, words[index].text, str(was).lower(), emphatic=bool(now))
        for index, (was, now) in labels.items()
    ]
    edits += _boundaries(words, starts, ends)
    positions = defaultdict(list)
    for position, word in enumerate(words, 1):
        positions[word.sentence_id].append(position)
    for sentence in found.excluded:
        first, *_, last = positions[export.sentence_ids[sentence]] * 2
        edits.append(Edit("exclude", first, last, export.part.sentences[sentence]["text"]))
    return edits


def _boundaries(words: list[Word], starts: Moves, ends: Moves) -> Iterator[Edit]:
    """A boundary between two words is one correction, not two."""
    followers = {
        index: after
        for index, move in ends.items()
        if (after := neighbour(words, index, "end")) is not None
        and after in starts
        and math.dist(starts[after], move) < SAME_S
    }
    following = set(followers.values())
    for index in sorted(starts.keys() | ends.keys()):
        for edge, moves in (("start", {} if index in following else starts), ("end", ends)):
            if index in moves:
                (was, now), shared = moves[index], edge == "end" and index in followers
                yield Edit(
                    edge, index + 1, index + 1, words[index].text, str(was), None, round(now, 6), shared
                )
