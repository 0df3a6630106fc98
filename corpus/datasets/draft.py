"""A version while it is being made: the steps that are the same for the corpus and for files."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from corpus.datasets.selection import Selection
from corpus.datasets.splits import SHARES, SplitUnit, assign, share_out
from corpus.db import freezing
from corpus.db.connection import Connection, scalar
from corpus.db.datasets import dropped_numbers, forget_name, keep_selection, read_name
from corpus.db.examples import content_blocks
from corpus.db.ids import next_ids
from corpus.errors import EmphoraError, UsageError
from corpus.records.examples import LAYOUT, SPLITS

_NAME = re.compile(r"\w[\w.-]{0,99}")
_RATES = {"emphasis": "emphasis_rate", "boundaries": "emphasis_rate", "tagging": "positive_rate"}


@dataclass
class Draft:
    connection: Connection
    name: str
    holds: str
    selection: Selection
    split_by: str | None = None
    notes: list[str] = field(default_factory=list)
    unit: str | None = None
    dataset_id: int | None = None
    version_id: int | None = None
    number: int = 0
    is_unused: bool = False

    def __post_init__(self) -> None:
        if not _NAME.fullmatch(self.name):
            raise UsageError(f"{self.name!r} cannot name a dataset; use letters, digits, '-', '_' and '.'")
        if len(self.shares) != 3 or not self.shares[0] or not all(0 <= each < 1e9 for each in self.shares):
            raise UsageError("--shares takes the sizes of train, dev and test, such as 80 10 10")
        if earlier := read_name(self.connection, self.name):
            self.dataset_id, self.unit, self.is_unused = earlier.id, earlier.unit, not earlier.has_versions
            if self.is_unused and (earlier.holds != self.holds or self.split_by not in (None, self.unit)):
                self._start_afresh()
            elif earlier.holds != self.holds:
                raise EmphoraError(
                    f"dataset {self.name} holds {earlier.holds}, not {self.holds}; choose another name"
                )

    def _start_afresh(self) -> None:
        """Let a name whose versions have all been dropped hold something else, or be split another way."""
        forget_name(self.connection, self.name)
        self.dataset_id = self.unit = None

    @property
    def shares(self) -> Sequence[float]:
        return self.selection.shares or SHARES

    @property
    def groups_needed(self) -> int:
        return sum(map(bool, self.shares))

    def next_number(self) -> int:
        """Return the number that the version will have. That of a dropped version is not used again."""
        last = freezing.last_number(self.connection, self.dataset_id)
        return max([last, *dropped_numbers(self.connection, self.name)]) + 1

    def open(self, unit: str) -> None:
        """Take the next version's number."""
        if self.dataset_id is not None and unit != self.unit and self.is_unused:
            self._start_afresh()
        with next_ids(self.connection, "dataset", "dataset_version"):
            self._insert(unit)

    def _insert(self, unit: str) -> None:
        if self.dataset_id is None:
            self.dataset_id = freezing.insert_dataset(self.connection, self.name, self.holds, unit)
            self.unit = unit
        elif unit != self.unit:
            raise EmphoraError(
                f"dataset {self.name} is split by {self.unit}, and no sentence may change its split; "
                f"choose another name to split by {unit}"
            )
        self.number = self.next_number()
        self.version_id = freezing.insert_version(self.connection, self.dataset_id, self.number)
        keep_selection(self.connection, self.name, None)

    def assign(self, cells: Sequence[SplitUnit]) -> list[str]:
        """Return each unit's split, which is kept with the dataset's name from now on."""
        known = freezing.read_groups(self.connection, self.dataset_id)
        splits = assign(cells, known, self.shares)
        added = {key: split for key, split in splits.items() if key not in known}
        freezing.add_groups(self.connection, self.dataset_id, added)
        return [splits[cell.identity] for cell in cells]

    def mark_repeats(self) -> dict[str, int]:
        """Leave each text to one split, and mark it as `repeated` in the others. Returns their counts.

        A text stays where an earlier version had it, or else in test, or else in dev. Where that would take
        most of train, as when everyone reads the same prompts, the texts are shared out instead.
        """
        connection = self.connection
        contested = freezing.read_contested(connection, self.dataset_id)
        owners = {text: earlier or holders[-1] for text, earlier, holders, _ in contested}
        lost = sum(in_train for text, _, _, in_train in contested if owners[text] != "train")
        if 2 * lost > scalar(connection, "select count(*) from picked where split = 'train'"):
            free = {text: holders for text, earlier, holders, _ in contested if not earlier}
            owners.update(zip(free, share_out(free.values(), self.shares), strict=True))
        return freezing.mark_repeated(connection, owners)

    def seal(self, task: str, duplicates: dict[str, int], **details: Any) -> None:
        """Count and hash the examples. After this the schema lets nothing about the version change."""
        assert self.version_id is not None
        splits = self._splits(task, duplicates)
        filled = [each["split"] for each in splits if each["sentences"]]
        if not filled:
            raise EmphoraError(
                f"every sentence already stands in another split of {self.name}; use another name"
            )
        dropped = sum(duplicates.values())
        if dropped and self.holds == "text":
            self.notes.append(f"Dropped {dropped:,} sentence(s) that already stand in another split.")
        elif dropped:
            details["spoken_splits"] = self._splits(task, None)
            self.notes.append(
                f"{dropped:,} {'clip' if self.selection.clips else 'sentence'}(s) repeat the words of one in "
                "another split. They are dropped from the text, and kept in exports of speech."
            )
        if empty := [s for s, share in zip(SPLITS, self.shares, strict=True) if share and s not in filled]:
            self.notes.append(f"There is nothing in {' or '.join(empty)}.")
        digest = hashlib.sha256()
        stored = sum(each["sentences"] for each in details.get("spoken_splits", splits))
        for block in content_blocks(self.connection, self.version_id, 1, stored):
            digest.update(block)
        details |= {"selection": asdict(self.selection), "splits": splits, "notes": self.notes}
        details = {"task": task, "layout": LAYOUT, **details}
        freezing.seal_version(self.connection, self.version_id, digest.hexdigest(), details)

    def _splits(self, task: str, duplicates: dict[str, int] | None) -> list[dict[str, Any]]:
        """Give each split's figures. Without `duplicates`, the repeated sentences are counted in."""
        counts = freezing.count_examples(self.connection, self.version_id, repeats=duplicates is None)
        return [
            {
                "split": split,
                **self._figures(task, counts.get(split, [0] * 5)),
                "duplicates_dropped": (duplicates or {}).get(split, 0),
            }
            for split in SPLITS
        ]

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
