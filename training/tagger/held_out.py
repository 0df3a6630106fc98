"""Keep the sentences that a tagger is scored on apart from those that it has seen.

A tagger reads text alone, so a sentence is the same whoever spoke it and however short it is.
"""

from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress

import numpy as np
from numpy.typing import NDArray

from corpus.errors import EmphoraError
from corpus.records.examples import Example
from training.data.seen import (
    STRIDE,
    Fingerprints,
    Seen,
    account_for,
    covered,
    hashes,
    letters,
    run_starts,
    runs,
)
from training.data.sources import Source, check_split


class Subset:
    """A source without some of its sentences. `kept` says which of a split's stay; other splits are whole."""

    def __init__(self, source: Source, kept: Mapping[str, NDArray[np.bool_]]) -> None:
        self.source, self.kept = source, kept
        self.hash, self.task, self.holds = source.hash, source.task, source.holds

    def __str__(self) -> str:
        return str(self.source)

    def examples(self, split: str) -> Iterator[Example]:
        examples = self.source.examples(split)
        return compress(examples, self.kept[split]) if split in self.kept else examples

    def pick(self, split: str, places: Sequence[int]) -> Iterator[Example]:
        if split in self.kept:
            places = np.flatnonzero(self.kept[split])[list(places)].tolist()
        return self.source.pick(split, places)

    def account(self, split: str) -> str | None:
        """Say how much is left out of a split that is to be scored, and refuse if that is all of it."""
        kept = self.kept[split]
        return account_for(int((~kept).sum()), len(kept), "sentences", split, self)


@dataclass(frozen=True)
class Separated:
    """What a tagger is trained and scored on, and notes that say what was left out of it."""

    main: Subset
    aux: Subset | None
    seen: Seen
    notes: list[str]


def separate(main: Source, aux: Source | None) -> Separated:
    """Leave dev and test out of the auxiliary task, and whatever the model will see out of dev and test."""
    check_split(main, "dev")
    notes, other = [], None
    if aux is not None:
        # Any shared run is enough here, so that models with and without the task have the same test.
        held_out = fingerprints(chain(main.examples("dev"), main.examples("test")), stride=1)
        kept = _shares_seen(aux.examples("train"), [held_out]) == 0
        if len(kept) and not kept.any():
            raise EmphoraError(
                f"every sentence in the train split of {aux} is in dev or test of {main}; "
                "choose another auxiliary dataset"
            )
        if not kept.all():
            notes.append(
                f"Left {(~kept).sum():,} of {len(kept):,} sentences of {aux} out of the auxiliary task, "
                f"because their text is in dev or test of {main}."
            )
        other = Subset(aux, {"train": kept})
    seen = seen_in(main, other)
    scored = Subset(main, {split: unseen(main, split, seen.barred_from(split)) for split in ("dev", "test")})
    return Separated(scored, other, seen, [*notes, *filter(None, [scored.account("dev")])])


def seen_in(main: Source | None, aux: Source | None) -> Seen:
    """Return what a tagger sees when it is trained on these sources."""
    learnt = chain.from_iterable(source.examples("train") for source in (main, aux) if source)
    return Seen(fingerprints(learnt), fingerprints(main.examples("dev") if main else ()))


def unseen(source: Source, split: str, known: Sequence[Fingerprints]) -> NDArray[np.bool_]:
    """Mark the sentences that are new: at least half of their words are in no known run."""
    return _shares_seen(source.examples(split), known) <= 0.5


def fingerprints(examples: Iterable[Example], stride: int = STRIDE) -> Fingerprints:
    """Hash each sentence whole, which no tokeniser changes, and in runs, which outlast a small edit."""
    keys = array("Q")
    for words in map(_words, examples):
        keys.extend(hashes(["".join(words), *runs(words, run_starts(len(words), stride))]).tolist())
    return np.unique(np.array(keys, np.uint64))


def _shares_seen(examples: Iterable[Example], known: Sequence[Fingerprints]) -> NDArray[np.float64]:
    """Return for each sentence the share of its words that are known."""
    keys = np.sort(np.concatenate(known))

    def share(words: list[str]) -> float:
        if not len(keys):
            return 0.0
        own = hashes(["".join(words), *runs(words, run_starts(len(words)))])
        found = keys.take(keys.searchsorted(own), mode="clip") == own
        if found[0] or not found.any():
            return float(found[0])
        return float(covered(np.flatnonzero(found[1:]), len(words)).mean())

    return np.fromiter(map(share, map(_words, examples)), np.float64)


def _words(example: Example) -> list[str]:
    tokens: list[str] = example["tokens"]
    return list(filter(None, map(letters, tokens))) or tokens
