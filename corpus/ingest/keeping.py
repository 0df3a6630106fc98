"""The steps that `ingest` and `import` share: place each passage, skip what is there, and store the rest."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from corpus.books.identity import Candidate, Speech
from corpus.books.placing import Name, Placement, conflict, name_of, place
from corpus.db.connection import Connection, writing
from corpus.db.runs import digest_of
from corpus.db.standing import unplaced_corrections
from corpus.errors import EmphoraError, OutageError
from corpus.ingest.store import Store, finish_storing
from corpus.ingest.transfer import Packed, unpack
from corpus.records.passages import Passage, Quality, Recording
from corpus.records.report import Report
from corpus.records.revisions import content_digest
from corpus.support.jobs.pool import Jobs, in_batches
from corpus.text.forms import lowercase

_LOOKED_UP_TOGETHER = 10_000  # other writers wait for each transaction
_BATCH_WORDS = 20_000  # for short recordings, a transaction each would be most of the work


class Recipe(NamedTuple):
    """An alignment run's parameters, and the name that it gets if it has to be made."""

    name: str
    parameters: Mapping[str, Any]


@dataclass(eq=False)
class Arrival:
    """A passage on its way into the corpus. `given` is the passage as its files describe it."""

    file: Path
    given: Passage
    packed: Packed | None = None
    placement: Placement = None  # type: ignore[assignment]
    recipe: Recipe = None  # type: ignore[assignment]


class Keeper:
    """Takes one command's arrivals into the corpus, and enters the fate of each in the report."""

    def __init__(self, connection: Connection, report: Report) -> None:
        self._connection, self._report = connection, report
        self._stores: dict[str, Store] = {}
        self._taken: dict[Name, tuple[Path, str]] = {}

    def place(self, arrivals: Sequence[Arrival]) -> list[Arrival]:
        """Give each its book and name. Returns those that are neither copies nor in conflict."""
        placements = place(self._connection, [_candidate(each, each.given) for each in arrivals])
        kept = []
        for arrival, placement in zip(arrivals, placements, strict=True):
            arrival.placement, content = placement, content_digest(arrival.given.revision)
            if not (placement.copy_of or placement.error):
                first = self._taken.setdefault(name_of(placement.passage), (arrival.file, content))
                if first != (arrival.file, content):  # an earlier file of this command
                    placement.copy_of = first[0] if first[1] == content else None
                    placement.error = None if placement.copy_of else conflict(placement.passage, first[0])
            if self._is_wanted(arrival):
                kept.append(arrival)
        return kept

    def not_yet_stored(self, arrivals: Sequence[Arrival]) -> list[Arrival]:
        """Skip those that the runs of their recipes have already, and return the others."""
        skipped: set[Arrival] = set()
        for store, group in self._by_store(arrivals):
            for part in in_batches(group, lambda _: 1, _LOOKED_UP_TOGETHER):
                found = store.already_stored([each.placement.passage for each in part])
                skipped.update(each for each, is_stored in zip(part, found, strict=True) if is_stored)
        self._note_lost_corrections([each for each in skipped if each.placement.replaces])
        for each in filter(skipped.__contains__, arrivals):
            placement = each.placement
            if placement.replaces:
                self._report.stored(each.file, placement.passage, None, placement.notes, replaced=True)
            else:
                self._report.skipped(each.file, placement.passage, placement.notes)
        return [each for each in arrivals if each not in skipped]

    def keep(self, arrivals: Sequence[Arrival]) -> None:
        """Store arrivals that have their words. One that the database refuses fails alone."""
        for store, group in self._by_store(arrivals):
            batch: dict[Arrival, Recording] = {}
            words = 0
            for arrival in group:
                assert arrival.packed is not None
                batch[arrival] = unpack(arrival.packed)
                words += len(batch[arrival].alignment.words)
                if words >= _BATCH_WORDS or arrival is group[-1]:
                    self._keep(store, batch)
                    batch, words = {}, 0

    def _keep(self, store: Store, batch: Mapping[Arrival, Recording]) -> None:
        try:
            placements, qualities = self._add(store, batch)
        except OutageError:
            raise
        except EmphoraError as error:
            for arrival, recording in batch.items():
                if len(batch) == 1:
                    self._report.failed(arrival.file, error, arrival.placement.passage)
                else:
                    self._keep(store, {arrival: recording})
            return
        for arrival, placement in placements.items():
            placement.notes = list(dict.fromkeys([*arrival.placement.notes, *placement.notes]))
            arrival.placement = placement
        self._note_lost_corrections(list(qualities))
        for arrival in filter(self._is_wanted, batch):
            assert arrival.packed is not None
            placement, notes = arrival.placement, [*arrival.placement.notes, *arrival.packed.notes]
            self._report.stored(
                arrival.file, placement.passage, qualities[arrival], notes, placement.replaces
            )
            arrival.packed = None

    def _add(
        self, store: Store, batch: Mapping[Arrival, Recording]
    ) -> tuple[dict[Arrival, Placement], dict[Arrival, Quality]]:
        with writing(self._connection):
            # Another command may have taken a name since, and words now tell what a name alone could not.
            unsettled = [each for each in batch if not each.placement.settled]
            again = place(self._connection, [_candidate(each, each.placement.passage) for each in unsettled])
            placements = {each: each.placement for each in batch} | dict(zip(unsettled, again, strict=True))
            wanted = {
                each: replace(batch[each], passage=placement.passage)
                for each, placement in placements.items()
                if not (placement.copy_of or placement.error)
            }
            return placements, dict(zip(wanted, store.add(list(wanted.values())), strict=True))

    def _is_wanted(self, arrival: Arrival) -> bool:
        placement = arrival.placement
        if placement.error:
            self._report.failed(arrival.file, placement.error, placement.passage)
        elif placement.copy_of:
            self._report.skipped(arrival.file, placement.passage, [f"a copy of {placement.copy_of}"])
        return not (placement.error or placement.copy_of)

    def _note_lost_corrections(self, arrivals: Sequence[Arrival]) -> None:
        known = {each.placement.stored.passage_id: each for each in arrivals if each.placement.stored}
        for passage_id, lost in unplaced_corrections(self._connection, list(known)).items():
            known[passage_id].placement.notes.append(
                f"{lost:,} correction(s) do not fit this recording or text, and no longer apply; "
                "`emphora corrections list` shows them"
            )

    def _by_store(self, arrivals: Sequence[Arrival]) -> Iterator[tuple[Store, list[Arrival]]]:
        groups = defaultdict(list)
        for arrival in arrivals:
            groups[digest_of(arrival.recipe.parameters)].append(arrival)
        for key, group in groups.items():
            if key not in self._stores:
                self._stores[key] = Store(self._connection, *group[0].recipe)
            yield self._stores[key], group

    def finish(self, jobs: Jobs) -> None:
        stores = list(self._stores.values())
        finish_storing(self._connection, stores, jobs)
        self._report.run = " and ".join(filter(None, (store.run_name for store in stores))) or None


@contextmanager
def keeping(connection: Connection, report: Report, jobs: Jobs) -> Iterator[Keeper]:
    """Lend a keeper, and afterwards measure and label whatever it could not as it went."""
    keeper = Keeper(connection, report)
    yield keeper
    keeper.finish(jobs)


def _candidate(arrival: Arrival, passage: Passage) -> Candidate:
    return Candidate(passage, arrival.packed and partial(_speech, arrival.packed))


def _speech(packed: Packed) -> Speech:
    recording = unpack(packed)
    words = zip(recording.document.words, recording.alignment.words, strict=True)
    return [(lowercase(word.text), timing.start_s) for word, timing in words if timing.start_s is not None]
