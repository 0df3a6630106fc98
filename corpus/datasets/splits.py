"""Assign groups of sentences to train, dev and test, and never move one that was assigned before."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from corpus.records.examples import SPLITS

DEFAULT_UNIT = "speaker+book"
UNITS = (DEFAULT_UNIT, "book", "speaker", "chapter", "passage", "sentence")
SHARES = (80.0, 10.0, 10.0)


class SplitUnit(NamedTuple):
    """Words that always stay together, such as one speaker's in one passage.

    A cell keeps its split by its `identity`. A new one joins its `group`.
    """

    identity: str
    group: str
    words: int


def key(*parts: str | None) -> str:
    return json.dumps(parts, ensure_ascii=False)


def assign(cells: Sequence[SplitUnit], known: Mapping[str, str], shares: Sequence[float]) -> dict[str, str]:
    """Return the split of each unit and of each group, including those that were `known` already."""
    splits = dict(known)
    for cell in sorted(cells):
        if cell.identity in known:
            splits.setdefault(cell.group, known[cell.identity])
    filled = dict.fromkeys(SPLITS, 0)
    new: Counter[str] = Counter()
    for cell in cells:
        if split := splits.get(cell.identity) or splits.get(cell.group):
            filled[split] += cell.words
        else:
            new[cell.group] += cell.words
    splits |= _deal(new, filled, shares)
    for cell in cells:
        splits.setdefault(cell.identity, splits[cell.group])
    return splits


def share_out(texts: Iterable[Sequence[str]], shares: Sequence[float]) -> Iterator[str]:
    """Give each text to one of the splits that hold it, so that their numbers follow the shares."""
    weights = {split: share or 1e-9 for split, share in zip(SPLITS, shares, strict=True)}
    counts: Counter[str] = Counter()
    for holders in texts:
        split = min(holders, key=lambda split: (counts[split] > 0, (counts[split] + 0.5) / weights[split]))
        counts[split] += 1
        yield split


def _deal(sizes: Mapping[str, int], filled: dict[str, int], shares: Sequence[float]) -> dict[str, str]:
    total = sum(sizes.values()) + sum(filled.values())
    target = {
        split: total * share / sum(shares) for split, share in zip(SPLITS, shares, strict=True) if share
    }
    small = min(target.values()) / 2

    def turn(group: str) -> tuple[float, bytes]:
        """Big groups go first, while there is room. The rest are shuffled, so that size decides nothing."""
        return -max(sizes[group], small), hashlib.sha256(group.encode()).digest()

    dealt = {}
    for done, group in enumerate(sorted(sizes, key=turn)):
        size = sizes[group]
        empty = [split for split in target if not filled[split]]
        choices = empty if len(sizes) - done <= len(empty) else target
        # Looking ahead for a small group would send the long sentences to train and the short ones to test.
        ahead = size / 2 if size > small else 0
        dealt[group] = min(choices, key=lambda split: (filled[split] + ahead) / target[split])
        filled[dealt[group]] += size
    return dealt
