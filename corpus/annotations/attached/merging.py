"""Merge what some files say with what their author has said before."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from corpus.annotations.attached.claims import Claim, Claims
from corpus.db.annotations import Given, Kept
from corpus.formats.annotations.values import is_number
from corpus.limits import ANNOTATION


class FileColumn(NamedTuple):
    """One column of one file. `values` gives the value that each of its cells stands for.

    A cell that is not among them does not fit `shared_type`, which other authors' values give the column.
    """

    file: Claims
    source: str
    claims: list[Claim]
    values: Mapping[str, str | None]
    shared_type: str | None = None


class _Said(NamedTuple):
    value: str
    claim: Claim
    column: FileColumn


@dataclass
class Difference:
    """What must be stored for one column. `resourced` are kept values that now come from another row."""

    new: list[Given] = field(default_factory=list)
    replaced: list[Kept] = field(default_factory=list)
    resourced: list[tuple[int, Given]] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)


def merge(name: str, columns: Sequence[FileColumn], kept: Iterable[Kept]) -> Difference:
    """Compare the values in the files with the author's own. Rows that disagree are reported to their files.

    A value is removed if it came from one of these files, which has since lost or emptied its row.
    """
    said: dict[object, list[_Said]] = defaultdict(list)
    before: dict[object, list[Kept]] = defaultdict(list)
    for each in kept:
        before[each.passage_id, each.position, each.name].append(each)
    misfits = set()
    for column in columns:
        for claim in column.claims:
            if claim.cell not in column.values:
                cause = (
                    f"its {name} is {claim.cell[:40]!r}, but the column holds other authors' "
                    f"{column.shared_type}s; mend the cell, or rename the column"
                )
                column.file.unmatched.append((claim.entry, cause))
                misfits.add(claim.subject[:3])
            elif (value := column.values[claim.cell]) is not None:
                said[claim.subject[:3]].append(_Said(value, claim, column))
    difference = Difference()
    for subject, statements in said.items():
        old = before.pop(subject, [])
        if (given := _agreed(name, statements)) is None:
            continue
        if [each.value for each in old] == [given.value]:
            difference.counts["unchanged"] += 1
            if (old[0].source, old[0].key) != (given.source, given.key):
                difference.resourced.append((old[0].id, given))
        else:
            difference.counts["changed" if old else "added"] += 1
            difference.new.append(given)
            difference.replaced += old
    # A row that no longer matches, since its passage was renamed say, has not taken its value back.
    sources = {column.source for column in columns}
    still_there = {(column.source, entry.key) for column in columns for entry, _ in column.file.unmatched}
    still_there -= {(column.source, claim.entry.key) for column in columns for claim in column.claims}
    refused = {(column.source, passage) for column in columns for passage in column.file.refused}
    for each in (each for subject, rest in before.items() if subject not in misfits for each in rest):
        if (
            each.source in sources
            and (each.source, each.key) not in still_there
            and (each.source, each.passage_id) not in refused
        ):
            difference.counts["removed"] += 1
            difference.replaced.append(each)
    return difference


def _agreed(name: str, statements: list[_Said]) -> Given | None:
    """Return the one value that these statements give a thing. If there is none, report them."""
    first, values = statements[0], list(dict.fromkeys(each.value for each in statements))
    if values[1:] and not _are_successive(statements):
        second = next(each for each in statements if each.value != first.value)
        for each in statements:
            other = first if each.value != first.value else second
            where = other.claim.entry.where
            if other.column.file is not each.column.file:
                where = f"{other.column.file.name}, {where}"
            cause = (
                f"its {name} is {each.value[:40]!r}, but {other.value[:40]!r} at {where}; neither was taken"
            )
            each.column.file.unmatched.append((each.claim.entry, cause))
        return None
    if len(value := " ".join(values)) > ANNOTATION.most:
        first.column.file.unmatched.append((first.claim.entry, ANNOTATION.refusal(f"its {name}")))
        return None
    return Given(first.claim.subject, value, first.column.source, first.claim.entry.key)


def _are_successive(statements: list[_Said]) -> bool:
    """Tell whether they are labels at different times in one word, which are then joined."""
    file = statements[0].column.file
    return (
        file.by_time
        and all(each.column.file is file for each in statements)
        and len({each.claim.entry.key for each in statements}) == len(statements)
        and not all(is_number(each.value) or each.value in ("true", "false") for each in statements)
    )
