"""A version while it is being made: the steps that are the same for the corpus and for files.

The sentences to freeze stand in the temporary table `picked`, with at least a `split` and a `text_key`.
"""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from psycopg.types.json import Json

from corpus.datasets.splits import Cell, assign
from corpus.db.connection import Connection, scalar
from corpus.db.copy import copy_rows
from corpus.db.examples import content_blocks
from corpus.db.ids import next_ids
from corpus.errors import EmphoraError, UsageError
from corpus.formats.examples import LAYOUT, SPLITS

_NAME = re.compile(r"\w[\w.-]{0,99}")
_RATES = {"emphasis": "emphasis_rate", "boundaries": "emphasis_rate", "tagging": "positive_rate"}


@dataclass
class Draft:
    connection: Connection
    name: str
    holds: str
    shares: Sequence[float]
    notes: list[str] = field(default_factory=list)
    unit: str | None = None
    dataset_id: int | None = None
    version_id: int | None = None
    number: int = 0

    def __post_init__(self) -> None:
        if not _NAME.fullmatch(self.name):
            raise UsageError(f"{self.name!r} cannot name a dataset; use letters, digits, '-', '_' and '.'")
        if len(self.shares) != 3 or not self.shares[0] or not all(0 <= each < 1e9 for each in self.shares):
            raise UsageError("--shares takes the sizes of train, dev and test, such as 80 10 10")
        query = "select id, holds, unit from store.dataset where name = %s"
        if earlier := self.connection.execute(query, [self.name]).fetchone():
            self.dataset_id, holds, self.unit = earlier
            if holds != self.holds:
                raise EmphoraError(
                    f"dataset {self.name} holds {holds}, not {self.holds}; choose another name"
                )

    @property
    def groups_needed(self) -> int:
        return sum(map(bool, self.shares))

    def open(self, unit: str) -> None:
        """Take the next version's number."""
        with next_ids(self.connection, "dataset", "dataset_version"):
            self._insert(unit)

    def _insert(self, unit: str) -> None:
        if self.dataset_id is None:
            query = "insert into store.dataset (name, holds, unit) values (%s, %s, %s) returning id"
            self.dataset_id, self.unit = scalar(self.connection, query, self.name, self.holds, unit), unit
        elif unit != self.unit:
            raise EmphoraError(
                f"dataset {self.name} is split by {self.unit}, and no sentence may change its split; "
                f"choose another name to split by {unit}"
            )
        [(self.version_id, self.number)] = self.connection.execute(
            """
            insert into store.dataset_version (dataset_id, number)
            select %(id)s, count(*) + 1 from store.dataset_version where dataset_id = %(id)s
            returning id, number
            """,
            {"id": self.dataset_id},
        )

    def assign(self, cells: Sequence[Cell]) -> list[str]:
        """Each cell's split, which is kept with the dataset's name from now on."""
        query = "select key, split from store.dataset_group where dataset_id = %s"
        known: dict[str, str] = dict(self.connection.execute(query, [self.dataset_id]).fetchall())
        splits = assign(cells, known, self.shares)
        added = ((self.dataset_id, key, split) for key, split in splits.items() if key not in known)
        columns = {"dataset_id": "int4", "key": "text", "split": "text"}
        copy_rows(self.connection, "store.dataset_group", columns, added)
        if straddling := {cell.group for cell in cells if splits[cell.identity] != splits[cell.group]}:
            self.notes.append(
                f"Corrected metadata has put {len(straddling)} {self.unit}(s) in more than one split, "
                "since no sentence changes its split. A dataset of another name would be dealt afresh."
            )
        return [splits[cell.identity] for cell in cells]

    def drop_duplicates(self) -> dict[str, int]:
        """Leave each text to one split: the one it had in an earlier version, or else test, or else dev."""
        self.connection.execute("analyze picked")
        dropped = self.connection.execute(
            """
            with claim as (
                select text_key, split, false as earlier from picked
                union all
                select text_key, split, true from store.example
                where version_id in (select id from store.dataset_version where dataset_id = %s)
            ), owner as (
                select text_key, coalesce(max(split) filter (where earlier), max(split)) as split
                from claim group by text_key having min(split) <> max(split)
            ), dropped as (
                delete from picked using owner
                where picked.text_key = owner.text_key and picked.split <> owner.split
                returning picked.split
            )
            select split, count(*) from dropped group by split
            """,
            [self.dataset_id],
        )
        return dict(dropped.fetchall())

    def seal(self, task: str, duplicates: dict[str, int], **details: Any) -> None:
        """Count and hash the examples. After this the schema lets nothing about the version change."""
        assert self.version_id is not None
        rows = self.connection.execute(
            """
            select split, count(distinct source), count(*), sum(words), sum(labelled), sum(positive)
            from store.example where version_id = %s group by split
            """,
            [self.version_id],
        )
        counts = {split: rest for split, *rest in rows}
        if not counts:
            raise EmphoraError(
                f"every sentence already stands in another split of {self.name}; use another name"
            )
        splits = [
            {
                "split": s,
                **self._figures(task, counts.get(s, [0] * 5)),
                "duplicates_dropped": duplicates.get(s, 0),
            }
            for s in SPLITS
        ]
        if dropped := sum(duplicates.values()):
            self.notes.append(f"Dropped {dropped:,} sentence(s) that already stand in another split.")
        if empty := [s for s, share in zip(SPLITS, self.shares, strict=True) if share and s not in counts]:
            self.notes.append(f"There is nothing in {' or '.join(empty)}.")
        digest = hashlib.sha256()
        for block in content_blocks(self.connection, self.version_id, 1, sum(s["sentences"] for s in splits)):
            digest.update(block)
        self.connection.execute(
            "update store.dataset_version set digest = %s, details = %s where id = %s",
            [
                digest.hexdigest(),
                Json({"task": task, "layout": LAYOUT, **details, "splits": splits, "notes": self.notes}),
                self.version_id,
            ],
        )
        self.connection.execute("drop table picked")

    def _figures(self, task: str, counts: Sequence[int]) -> dict[str, Any]:
        passages, sentences, words, labelled, positive = counts
        figures: dict[str, Any] = {"passages": passages, "sentences": sentences, "words": words}
        if self.holds == "text":
            figures = {"sentences": sentences, "tokens": words}
        figures["labelled"] = labelled
        if task == "compression":
            figures["deletion_rate"] = _rate(labelled - positive, labelled)
        elif task in _RATES:
            figures[_RATES[task]] = _rate(positive, labelled)
        if task == "boundaries":
            figures["boundary_rate"] = _rate(sentences, words)
        return figures


def _rate(part: int, whole: int) -> float | None:
    return round(part / whole, 4) if whole else None
