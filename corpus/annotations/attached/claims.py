"""What a file says about the corpus, once its rows are matched and before anything is stored."""

from dataclasses import dataclass, field
from typing import NamedTuple

from corpus.db.annotations import Subject


class NoMatchError(Exception):
    """A row or a label fits nothing in the corpus, or fits several things. The message says which."""


class FileEntry(NamedTuple):
    """A row of a table or a label of a tier: `where` it is in its file, and its `key` as written there."""

    where: str
    key: str


class Claim(NamedTuple):
    """One cell or label, as written, and what it is about."""

    subject: Subject
    cell: str
    entry: FileEntry


@dataclass
class Claims:
    """All that one table or one file of tiers says. `name` is for messages.

    `columns` has the claims under each heading. With `by_time`, several claims may fall on one word, as an
    accent and a boundary tone do. `refused` has the ids of the passages whose rows were all turned down.
    """

    name: str
    unit: str
    by_time: bool = False
    columns: dict[str, list[Claim]] = field(default_factory=dict)
    unmatched: list[tuple[FileEntry, str]] = field(default_factory=list)
    refused: set[int] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
