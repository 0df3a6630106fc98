"""Measure the prosody of stored alignments, and make those measures current."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corpus.audio.fingerprint import Fingerprint, check_recording
from corpus.audio.tracks import Tracks, read_tracks
from corpus.db.block_measures import write_block_measures
from corpus.db.connection import Connection, reading, writing
from corpus.db.current import current_alignments
from corpus.db.layers import list_spoken_blocks
from corpus.db.measures import (
    AlignedRecording,
    make_current,
    measured_in,
    read_sources,
    read_timed_words,
)
from corpus.db.runs import ensure_run, find_run, run_name
from corpus.db.upkeep import analyze_measures
from corpus.errors import EmphoraError
from corpus.prosody.features import MEASURES_VERSION, NAMES
from corpus.prosody.words import measure_words
from corpus.records.passages import Recording
from corpus.records.report import Progress
from corpus.records.rows import Rows
from corpus.runs.follow.update import catch_up
from corpus.support.jobs.pool import Jobs, in_batches, run_batches, worker_count

# Passages are stored together until they have this many words, which is what an interruption can lose.
_BATCH_WORDS = 3000
_BATCH_S = 120  # short recordings go to a worker together
_OR_WITHOUT = "`emphora measure --allow-missing-audio` gives such passages pauses and durations only."


class MeasureFate(StrEnum):
    MEASURED = "measured"
    SKIPPED = "skipped"  # already measured
    FAILED = "failed"


class MeasureOutcome(NamedTuple):
    """`reason` says what is wrong with the recording. If there is a `run` too, the passage did without it."""

    book: str
    passage: str
    status: MeasureFate
    run: str | None
    words: int
    with_audio: bool
    reason: str | None


@dataclass(frozen=True)
class Measured:
    """What `measure` did with each passage."""

    outcomes: list[MeasureOutcome]

    @property
    def ok(self) -> bool:
        """True if no passage failed."""
        return all(each.status != MeasureFate.FAILED for each in self.outcomes)

    def rows(self) -> Rows:
        """Return a row per passage, with its status and the reason for any failure."""
        return Rows(MeasureOutcome._fields, self.outcomes)

    def check(self) -> None:
        """Raise an error that names the first failure, if any passage failed."""
        if reasons := [each.reason for each in self.outcomes if each.status == MeasureFate.FAILED]:
            more = f" ({len(reasons) - 1:,} more like it.)" if len(reasons) > 1 else ""
            raise EmphoraError(f"{reasons[0]}{more}\n{_OR_WITHOUT}")


class _Heard(NamedTuple):
    source: AlignedRecording
    tracks: Tracks | None = None
    trouble: str | None = None


def measure_corpus(
    connection: Connection,
    jobs: Jobs = None,
    allow_missing_audio: bool = False,
    progress: Progress | None = None,
) -> Measured:
    """Measure every passage's current alignment. A bad recording raises nothing: the result names it."""
    with reading(connection):
        alignments = current_alignments(connection)
    if not alignments:
        raise EmphoraError(
            "the corpus has no passages to measure; add some with `emphora ingest` or `import`"
        )
    return measure_alignments(connection, alignments, jobs, allow_missing_audio, progress)


def complete_measures(connection: Connection, alignments: Sequence[int]) -> None:
    """Measure these alignments, current or not. Raise if a recording cannot be read."""
    measure_alignments(connection, alignments).check()


def measure_alignments(
    connection: Connection,
    alignments: Sequence[int],
    jobs: Jobs = None,
    allow_missing_audio: bool = False,
    progress: Progress | None = None,
) -> Measured:
    with writing(connection):
        sources = read_sources(connection, alignments)
        outcomes = _take_up_measured(connection, sources)
    due = [source for source in sources if source.alignment not in outcomes]

    def usable(results: Iterable[_Heard]) -> Iterator[_Heard]:
        for count, heard in enumerate(results, 1):
            if heard.trouble and not allow_missing_audio:
                outcomes[heard.source.alignment] = _outcome(heard, MeasureFate.FAILED, None)
            else:
                yield heard
            if progress:
                progress(count, len(due))

    with closing(_listen(due, jobs)) as results:
        for batch in _batches(usable(results)):
            outcomes |= _store(connection, batch)
    if due:
        with writing(connection):
            analyze_measures(connection)
    return Measured([outcomes[source.alignment] for source in sources])


def store_measures(connection: Connection, alignment_run: int, recordings: Mapping[int, Recording]) -> None:
    """Store the measures that came with new alignments, given by their ids, and make them current."""
    for with_audio in (True, False):
        tables = {
            alignment: each.measures
            for alignment, each in sorted(recordings.items())
            if each.measures is not None and bool(each.passage.audio) == with_audio
        }
        if tables:
            run, table = _run_for(connection, alignment_run, True), np.concatenate(list(tables.values()))
            columns = dict(zip(NAMES, table.T, strict=True))
            write_block_measures(
                connection, run, list_spoken_blocks(connection, list(tables)), columns, with_audio
            )
            make_current(connection, run, list(tables))


def _take_up_measured(connection: Connection, sources: list[AlignedRecording]) -> dict[int, MeasureOutcome]:
    """Make current the measures that are already there."""
    by_id = {source.alignment: source for source in sources}
    outcomes: dict[int, MeasureOutcome] = {}
    for parent in {source.alignment_run for source in sources}:
        if (run := find_run(connection, "measure", _parameters(True), [parent])) is not None:
            done, name = measured_in(connection, run, list(by_id)), run_name(connection, run)
            make_current(connection, run, list(done))
            outcomes |= {each: _outcome(_Heard(by_id[each]), MeasureFate.SKIPPED, name) for each in done}
    return outcomes


def _parameters(uses_audio: bool) -> dict[str, object]:
    """Give a measure run's recipe. Passages with lost audio get their own, until it is found again."""
    return {"version": MEASURES_VERSION, "uses_audio": uses_audio}


def _listen(sources: list[AlignedRecording], jobs: Jobs) -> Generator[_Heard, None, None]:
    yield from (_Heard(source) for source in sources if not source.audio)
    recorded = sorted((source for source in sources if source.audio), key=lambda source: -source.duration_s)
    batches = in_batches(recorded, lambda source: source.duration_s, _BATCH_S)
    spare_core = isinstance(jobs, int | None) and len(batches) < worker_count(jobs)
    with closing(run_batches(partial(_tracks_of, spare_core=spare_core), batches, jobs)) as ended:
        for source, result in chain.from_iterable(ended):
            if isinstance(result, Tracks):
                yield _Heard(source, result)
            else:
                audio, reason = str(source.audio), str(result)
                yield _Heard(source, None, reason if reason.startswith(audio) else f"{audio}: {reason}")


def _tracks_of(source: AlignedRecording, spare_core: bool) -> Tracks:
    audio = Path(source.audio or "")
    check_recording(audio, Fingerprint(source.recording, source.sound) if source.recording else None)
    return read_tracks(audio, spare_core)


def _batches(results: Iterable[_Heard]) -> Iterator[list[_Heard]]:
    batch, words = [], 0
    for heard in results:
        batch.append(heard)
        words += heard.source.words
        if words >= _BATCH_WORDS:
            yield batch
            batch, words = [], 0
    if batch:
        yield batch


def _store(connection: Connection, batch: list[_Heard]) -> dict[int, MeasureOutcome]:
    def kind(heard: _Heard) -> tuple[int, bool, bool]:
        return heard.source.alignment_run, heard.trouble is None, heard.tracks is not None

    outcomes = {}
    with writing(connection, by_key=True):
        for (parent, uses_audio, with_audio), group in groupby(sorted(batch, key=kind), kind):
            alike = {heard.source.alignment: heard for heard in group}
            run = _run_for(connection, parent, uses_audio)
            # Another command may have measured some of them meanwhile.
            done = measured_in(connection, run, list(alike))
            if spoken := read_timed_words(connection, [each for each in alike if each not in done]):
                table = np.concatenate(
                    [measure_words(words, alike[each].tracks) for each, (_, words) in spoken.items()]
                )
                blocks = [block for each in spoken.values() for block in each.blocks]
                write_block_measures(
                    connection, run, blocks, dict(zip(NAMES, table.T, strict=True)), with_audio
                )
            make_current(connection, run, list(alike))
            catch_up(connection, list(alike))
            name = run_name(connection, run)
            for each, heard in alike.items():
                outcomes[each] = _outcome(
                    heard, MeasureFate.SKIPPED if each in done else MeasureFate.MEASURED, name
                )
    return outcomes


def _run_for(connection: Connection, parent: int, uses_audio: bool) -> int:
    stem = f"measures-{run_name(connection, parent)}" + ("" if uses_audio else "-no-audio")
    return ensure_run(connection, "measure", _parameters(uses_audio), [parent], stem=stem)


def _outcome(heard: _Heard, fate: MeasureFate, run: str | None) -> MeasureOutcome:
    source = heard.source
    with_audio = bool(source.audio) and not heard.trouble
    return MeasureOutcome(source.book, source.passage, fate, run, source.words, with_audio, heard.trouble)
