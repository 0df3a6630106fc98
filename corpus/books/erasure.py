"""Erase passages or a person, with everything in the corpus that repeats their names or words."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace

from corpus.books.mentions import Names, strings_in
from corpus.books.removal import Target, delete_passages, find_passages
from corpus.datasets.dataset import Dataset, read_versions
from corpus.datasets.drop import drop_version
from corpus.datasets.earlier import last_selection
from corpus.datasets.selection import quoted_in
from corpus.db import erasure as stored
from corpus.db.connection import Connection, reading, writing
from corpus.db.datasets import forget_name, keep_selection
from corpus.db.erasure import Stored
from corpus.db.lexicons import forget_pronunciations, spellings_in_corpus
from corpus.db.upkeep import refresh_statistics
from corpus.errors import EmphoraError
from corpus.records.rows import Rows

_ERASED = "(erased)"


@dataclass(frozen=True)
class Erasure:
    """What erasing deletes: passages, dataset versions and experiments. `notes` say what it leaves."""

    passages: list[Stored]
    versions: list[Dataset]
    experiments: dict[int, str]
    notes: list[str]
    names: Names = field(compare=False, repr=False)

    @property
    def rows(self) -> Rows:
        return Rows(Stored._fields[1:6], [tuple(each[1:6]) for each in self.passages])


def erase(connection: Connection, target: Target, confirm: Callable[[Erasure], bool] | None) -> Rows:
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
    refresh_statistics(connection, sum(each.words for each in plan.passages))
    return plan.rows


def _plan(connection: Connection, target: Target) -> Erasure:
    everything = stored.read_stored(connection)
    passages = find_passages(everything, target)
    ids = {each.passage_id for each in passages}
    kept = [each for each in everything if each.passage_id not in ids]
    names = Names(passages, kept)
    holding = stored.versions_holding(connection, list(ids))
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
    plan = Erasure(passages, versions, experiments, [], names)
    return replace(plan, notes=_what_stays(connection, plan, kept))


def _written_in(version: Dataset) -> list[str]:
    """List the places in a version's details where a user may have named what it does not hold."""
    tiers = [tier for run in version.details["runs"] for tier in run["parameters"].get("tiers", ())]
    return [*quoted_in(version.details["query"] or ""), *tiers]


def _what_stays(connection: Connection, plan: Erasure, kept: list[Stored]) -> list[str]:
    people = {name for each in plan.passages for name in each.speakers}
    notes = [
        f"{person} also speaks in other passages, which stay; --speaker with no book erases all of them."
        for person in sorted(people & {name for each in kept for name in each.speakers})
    ]
    datasets = {each.name for each in read_versions(connection, None) if each not in plan.versions}
    going = stored.runs_only_of(connection, [each.passage_id for each in plan.passages])
    runs = {name for run, name, _ in stored.read_runs(connection) if run not in going}
    for kind, chosen in (("dataset", datasets), ("run", runs)):
        notes += [
            f"The {kind} {name} is named after what is erased, but holds other material and stays."
            for name in sorted(chosen)
            if plan.names.are_in([name])
        ]
    return notes


def _carry_out(connection: Connection, plan: Erasure) -> None:
    ids = [each.passage_id for each in plan.passages]
    stored.allow_erasing(connection)
    stored.delete_experiments(connection, list(plan.experiments))
    for version in plan.versions:
        drop_version(version, keep_its_selection=True)
    _clear_dataset_names(connection, plan.names)
    stored.delete_groups(connection, ids)
    stored.delete_corrections(connection, ids)
    spellings = spellings_in_corpus(connection)
    delete_passages(connection, ids, emptied_runs=stored.runs_only_of(connection, ids))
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
