"""Erase passages or a person, with everything in the corpus that repeats their names or words."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace

from corpus.books.mentions import Names, strings_in
from corpus.books.removal import Target, delete_passages, find_passages
from corpus.books.tracing import Trace, trace_recordings
from corpus.datasets.dataset import Dataset, read_versions
from corpus.datasets.drop import drop_version
from corpus.datasets.earlier import last_selection
from corpus.datasets.selection import quoted_in
from corpus.db import erasure as stored
from corpus.db.annotations import erase_annotations, erase_strays
from corpus.db.connection import Connection, reading, writing
from corpus.db.datasets import forget_name, keep_selection
from corpus.db.erasure import Stored
from corpus.db.learnt import forget_models_of
from corpus.db.lexicons import forget_pronunciations, spellings_in_corpus
from corpus.db.removal import remove_unused
from corpus.db.tasks import erase_items
from corpus.db.upkeep import refresh_statistics
from corpus.errors import EmphoraError
from corpus.records.rows import Rows

_ERASED = "(erased)"


@dataclass(frozen=True)
class Erasure:
    """What erasing deletes: passages, dataset versions and experiments. `notes` say what else to know."""

    passages: list[Stored]
    versions: list[Dataset]
    experiments: dict[int, str]
    notes: list[str]
    trace: Trace = field(repr=False)
    names: Names = field(compare=False, repr=False)

    @property
    def rows(self) -> Rows:
        return Rows(Stored._fields[1:6], [tuple(each[1:6]) for each in self.passages])


def erase(
    connection: Connection,
    target: Target,
    confirm: Callable[[Erasure], bool] | None,
    place_again: Callable[[Connection, list[int]], None],
) -> Rows:
    """Erase the target. `place_again` is given the passages that stay but may have lost people's work."""
    agreed = None
    # Before the write lock, so that no other command waits for the answer.
    if confirm:
        with reading(connection):
            agreed = _plan(connection, target)
        if not confirm(agreed):
            raise EmphoraError("nothing was erased")
    with writing(connection):
        plan = _plan(connection, target)
        if agreed not in (None, plan):
            raise EmphoraError(
                "nothing was erased, since the corpus changed meanwhile; run the command again"
            )
        _carry_out(connection, plan)
        place_again(connection, sorted(plan.trace.trimmed))
    refresh_statistics(connection, sum(each.words for each in plan.passages))
    return plan.rows


def _plan(connection: Connection, target: Target) -> Erasure:
    everything = stored.read_stored(connection)
    named = find_passages(everything, target)
    trace = trace_recordings(connection, (each.passage_id for each in named))
    passages = [each for each in everything if each.passage_id in trace.passages]
    leaving = stored.speakers_only_in(connection, list(trace.trimmed), trace.revisions)
    kept = [each for each in stored.read_stored(connection, leaving) if each.passage_id not in trace.passages]
    trimmed = [each for each in everything if each.passage_id in trace.trimmed]
    names = Names([*passages, *trimmed], kept, stored.frozen_names(connection, trace.revisions))
    holding = stored.versions_holding(connection, trace.revisions)
    versions = [
        version
        for version in read_versions(connection, None)
        if version.id in holding or names.are_in(_written_in(version))
    ]
    hashes = {version.hash for version in versions}
    # A title may be a word like "data", which any recipe has. It counts only where the material was used.
    experiments = {
        key: name
        for key, name, record in stored.read_experiments(connection)
        if names.are_in(strings_in(record), only_people=hashes.isdisjoint(strings_in(record)))
    }
    plan = Erasure(passages, versions, experiments, [], trace, names)
    return replace(
        plan, notes=[*_what_follows(plan, named, kept), *_what_stays(connection, plan, named, kept)]
    )


def _written_in(version: Dataset) -> list[str]:
    """List the places in a version's details where a user may have named what it does not hold."""
    tiers = [tier for run in version.details["runs"] for tier in run["parameters"].get("tiers", ())]
    return [*quoted_in(version.details["query"] or ""), *tiers]


def _what_follows(plan: Erasure, named: list[Stored], kept: list[Stored]) -> list[str]:
    """Say what the recordings lead to, beyond the passages that were named."""
    trace, ids = plan.trace, {each.passage_id for each in named}
    people = {name for each in named for name in each.speakers}
    notes = []
    for each in plan.passages:
        if each.passage_id not in ids:
            others = ", ".join(sorted(set(each.speakers) - people))
            whose = f", with the words of {others}" if others else ""
            notes.append(f"{_title(each)} has the same recording, so it goes too{whose}.")
    for each in kept:
        if each.passage_id in trace.trimmed:
            notes.append(
                f"{_title(each)} stays, but once had an erased recording, whose words and corrections go."
            )
        if each.passage_id in trace.successors:
            notes.append(
                f"{_title(each)} stays; it is a recording that an erased passage had before its present one."
            )
    return notes


def _title(passage: Stored) -> str:
    return f"The passage {passage.passage!r} of {passage.book!r}"


def _what_stays(connection: Connection, plan: Erasure, named: list[Stored], kept: list[Stored]) -> list[str]:
    people = {name for each in named for name in each.speakers}
    notes = [
        f"{person} also speaks in other passages, which stay; --speaker with no book erases all of them."
        for person in sorted(people & {name for each in kept for name in each.speakers})
    ]
    datasets = {each.name for each in read_versions(connection, None) if each not in plan.versions}
    going = stored.runs_only_of(connection, plan.trace.revisions)
    runs = {name for run, name, _ in stored.read_runs(connection) if run not in going}
    for kind, chosen in (("dataset", datasets), ("run", runs)):
        notes += [
            f"The {kind} {name} is named after what is erased, but holds other material and stays."
            for name in sorted(chosen)
            if plan.names.are_in([name])
        ]
    return notes


def _carry_out(connection: Connection, plan: Erasure) -> None:
    ids, revisions = list(plan.trace.passages), plan.trace.revisions
    stored.allow_erasing(connection)
    stored.delete_experiments(connection, list(plan.experiments))
    for version in plan.versions:
        drop_version(version, keep_its_selection=True)
    _clear_dataset_names(connection, plan.names)
    stored.delete_groups(connection, revisions)
    erase_annotations(connection, ids, plan.trace.digests)
    erase_items(connection, ids, list(plan.trace.digests))
    stored.delete_corrections(connection, ids, plan.trace.digests)
    spellings = spellings_in_corpus(connection)
    speakers = stored.speakers_only_in(connection, list(plan.trace.trimmed), revisions)
    delete_passages(connection, ids, revisions, stored.runs_only_of(connection, revisions))
    stored.delete_speakers(connection, speakers, ids)
    remove_unused(connection)
    erase_strays(connection)
    forget_models_of(connection, plan.trace.digests)
    forget_pronunciations(connection, spellings - spellings_in_corpus(connection))
    for run, _, parameters in stored.read_runs(connection):
        if plan.names.are_in(tiers := parameters.get("tiers", ())):
            left = [_ERASED if plan.names.are_in([tier]) else tier for tier in tiers]
            stored.set_parameters(connection, run, parameters | {"tiers": left})


def _clear_dataset_names(connection: Connection, names: Names) -> None:
    """Clear what a dataset remembers of its dropped versions, where that names the material."""
    for name in stored.read_dataset_names(connection):
        selection = last_selection(connection, name)
        if names.are_in([name]) and not read_versions(connection, name):
            forget_name(connection, name)
        elif selection and names.are_in(quoted_in(selection.query or "")):
            keep_selection(connection, name, asdict(replace(selection, query=None, erased=True)))
        elif selection and names.are_in([selection.run or ""]) and not read_versions(connection, name):
            keep_selection(connection, name, asdict(replace(selection, run=None)))
