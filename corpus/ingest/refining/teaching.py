"""Gather the times that people have set: in TextGrids of their own, and by corrections."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from corpus.align.refining.edges import SAME_S, Edges, times_of
from corpus.align.refining.matching import match_phones
from corpus.annotations.attached.claims import NoMatchError
from corpus.annotations.attached.directory import Directory
from corpus.annotations.corrections.anchors import WordMap
from corpus.books.files import find_files
from corpus.db.annotations import read_named_passages
from corpus.db.connection import Connection
from corpus.errors import EmphoraError
from corpus.formats.alignments.reading import read_unzipped, unzipped
from corpus.formats.alignments.textgrid import Interval, parse_textgrid
from corpus.formats.alignments.tiers import words_and_phones
from corpus.ingest.imports.praat_times import in_corpus_time
from corpus.limits import ALIGNMENT_FILE
from corpus.records.passages import Recording
from corpus.records.report import Fate, Report
from corpus.records.timed import ImportedWord, TimedText
from corpus.records.timing import Phone, Span
from corpus.support.compiled import Doubles, Flags
from corpus.support.paths import Paths
from corpus.text.decoding import decode_as
from corpus.text.forms import lowercase

# A word that a person has farther from ours than this was misplaced, which is no matter of boundaries.
MISPLACED_S = 0.25
# A file whose boundaries are mostly farther off than this is of another recording.
_FOREIGN_S = 0.1
# Of as many phones as both have, the share that is found even in another phone set.
_LEAST_FOUND = 0.5


def find_grids(connection: Connection, paths: Paths) -> tuple[dict[int, list[Path]], list[str]]:
    """Return the TextGrids of each passage, by its id, and what is wrong with the others."""
    report, directory = Report(), Directory(read_named_passages(connection))
    files = [path for path, _ in find_files(paths, report) if unzipped(path).suffix.lower() == ".textgrid"]
    errors = [each.message for each in report.having(Fate.FAILED)]
    if not files:
        raise EmphoraError(
            errors[0] if errors else f"{paths} holds no TextGrid; give a folder of files named like passages"
        )
    grids: dict[int, list[Path]] = {}
    for path in files:
        try:
            grids.setdefault(directory.passage(str(path)).id, []).append(path)
        except NoMatchError as error:
            errors.append(
                f"{path}: {str(error).replace(str(path), path.stem)}. Name and place it as its recording."
            )
    return grids, errors


def times_in_grids(paths: Sequence[Path], recording: Recording, edges: Edges, errors: list[str]) -> Doubles:
    """Return the time of each edge in a passage's TextGrids, or NaN. Several people's times are averaged."""
    found = []
    for path in paths:
        try:
            found.append(_times_in_grid(path, recording, edges))
        except EmphoraError as error:
            errors.append(str(error))
    times = np.array(found).reshape(len(found), len(edges.times))
    counts = np.isfinite(times).sum(axis=0)
    return np.where(counts, np.nansum(times, axis=0) / np.maximum(counts, 1), np.nan)


def _times_in_grid(path: Path, recording: Recording, edges: Edges) -> Doubles:
    words, phones = _read_grid(path, recording)
    given, name = match_phones(edges, phones), recording.passage.name
    if not words:
        reached = (phones[0].start_s <= edges.times) & (edges.times <= phones[-1].end_s)
        if np.isfinite(given).sum() < _LEAST_FOUND * min(2 * len(phones), reached.sum()) or not reached.any():
            raise EmphoraError(
                f"{path}: its phones do not fit {name!r}. Give the TextGrid of that recording."
            )
        return given
    given[edges.outer] = np.nan
    of_words = np.full((len(recording.alignment.words), 2), np.nan)
    for index, side, time_s in _word_edges(words, recording, edges):
        of_words[index, side] = time_s
    given[edges.outer] = of_words[edges.words].ravel()[edges.outer]
    distances = abs(given - edges.times)
    if not len(off := distances[edges.outer & np.isfinite(given)]):
        raise EmphoraError(
            f"{path}: its words are not those of {name!r}. Give the TextGrid of that recording."
        )
    if np.median(off) > _FOREIGN_S:
        raise EmphoraError(
            f"{path}: its words are {np.median(off):.2f} s from where they are heard in {name!r}. "
            "Give the TextGrid of that recording."
        )
    owners = edges.words.repeat(2)
    given[np.isin(owners, owners[distances > MISPLACED_S])] = np.nan
    return given


def _read_grid(path: Path, recording: Recording) -> tuple[list[Interval], list[Phone]]:
    passage = recording.passage
    text, _ = decode_as(read_unzipped(path, ALIGNMENT_FILE), path, passage.book.language, None)
    grid = parse_textgrid(text, path)
    words, phones = words_and_phones(grid.tiers, path)
    timed = TimedText(
        [ImportedWord(label, start, end) for start, end, label in words + phones], None, grid.end_s
    )
    moved = [
        (each.start_s or 0.0, each.end_s or 0.0, each.label)
        for each in in_corpus_time(timed, passage.audio)[0].words
    ]
    return moved[: len(words)], [
        Phone(label, start_s, end_s) for start_s, end_s, label in moved[len(words) :]
    ]


def _word_edges(
    intervals: list[Interval], recording: Recording, edges: Edges
) -> Iterator[tuple[int, int, float]]:
    """Yield a word's index, 0 for its start or 1 for its end, and the time that the intervals give that."""
    printed, timings = recording.document.words, recording.alignment.words
    # Only the words that are heard meanwhile, or a file that covers a part could match an echo of it.
    first_s, last_s = intervals[0][0] - MISPLACED_S, intervals[-1][1] + MISPLACED_S
    starts, ends = edges.times[::2], edges.times[1::2]
    indexes = list(dict.fromkeys(edges.words[(ends > first_s) & (starts < last_s)].tolist()))
    theirs = [lowercase(label) for *_, label in intervals]
    # People write out a number as it was said, or leave it as it is printed.
    written = set(theirs)
    ours = [lowercase(printed[index].text) for index in indexes]
    ours = [
        word if word in written else timings[i].spoken or word for i, word in zip(indexes, ours, strict=True)
    ]
    mapping = WordMap(theirs, ours)
    for number, (start_s, end_s, _) in enumerate(intervals):
        if found := mapping.find(range(number, number + 1)):
            if found.first is not None:
                yield indexes[found.first], 0, start_s
            if found.last is not None:
                yield indexes[found.last], 1, end_s


def corrected_times(
    current: Recording, moved: Mapping[int, Span], edges: Edges
) -> tuple[Flags, Doubles, Doubles]:
    """Return which edges lie in a sentence with a corrected boundary, and two times for each edge.

    The first is the current run's, and the second the one that is shown, for words only. People move only
    what is wrong, so the boundaries that they left in such a sentence are examples too: without those,
    every boundary would seem to need moving.
    """
    sentences = current.document.sentences
    sentence_of = np.arange(len(sentences)).repeat([len(each.words) for each in sentences])
    seen = np.isin(sentence_of[edges.words], sentence_of[list(moved)]).repeat(2)
    own = times_of(edges, current.alignment.words)
    corrected = np.array([moved.get(word, (np.nan, np.nan)) for word in edges.words.tolist()]).ravel()
    shown = np.where(np.isnan(corrected), own, corrected)
    return seen, own, np.where(edges.outer, shown, np.nan)


def differs(given: Doubles, times: Doubles) -> bool:
    return bool((abs(given - times) > SAME_S).any())
