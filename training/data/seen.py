"""Fingerprints of the words that a model has seen, saved with it so that scores can leave those out.

A fingerprint is a 64-bit hash. Names, labels, letter case and punctuation have no part in it.
"""

import hashlib
import logging
import unicodedata
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpus.errors import EmphoraError
from training.data.sources import Source

FILE = "seen.npz"
RUN = 8  # consecutive words; shorter runs often recur by chance
# A model keeps the run at every fourth word. They overlap, so they still cover all of its text.
STRIDE = 4

# Sorted. Those of sentences are bare hashes, and those of speech are records with times.
Fingerprints = NDArray[Any]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Seen:
    """A model's fingerprints: `learnt` of its train split and auxiliary data, `tuned` of its dev split."""

    learnt: Fingerprints
    tuned: Fingerprints

    def barred_from(self, split: str) -> list[Fingerprints]:
        """Return what a score of this split must leave out. A dev score may include what was tuned on."""
        return [self.learnt] if split == "dev" else [self.learnt, self.tuned]

    def save(self, folder: Path) -> None:
        np.savez_compressed(folder / FILE, learnt=self.learnt, tuned=self.tuned)


def load_seen(folder: Path, about: Mapping[str, Any]) -> Seen | None:
    """Read a saved model's fingerprints. Models of Emphora 0.2.0 and earlier have none."""
    if FILE not in about["files"]:
        return None
    try:
        with (folder / FILE).open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            return Seen(arrays["learnt"], arrays["tuned"])
    except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile):
        raise EmphoraError(f"{folder / FILE} is damaged; copy the model again, or train it again") from None


@lru_cache(maxsize=1 << 16)
def letters(token: str) -> str:
    """Return the letters, digits and combining marks of a token, in lower case."""
    folded = unicodedata.normalize("NFKC", token).casefold()
    return "".join(each for each in folded if unicodedata.category(each)[0] in "LNM")


def hashes(texts: Iterable[str]) -> NDArray[np.uint64]:
    digests = (hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), "<u8")


def run_starts(length: int, stride: int = 1) -> list[int]:
    """Return where the runs of a text begin. The last ends with the text, and a short text is one run."""
    last = max(length - RUN, 0)
    return [*range(0, last, stride), last]


def runs(words: Sequence[str], starts: Iterable[int]) -> list[str]:
    return ["".join(words[start : start + RUN]) for start in starts]


def covered(starts: NDArray[np.intp], length: int) -> NDArray[np.bool_]:
    """Mark the words that lie in the runs which begin at `starts`."""
    marked = np.zeros(length + RUN, np.bool_)
    marked[starts[:, None] + np.arange(RUN)] = True
    return marked[:length]


def is_own_train(about: Mapping[str, Any], source: Source, split: str) -> bool:
    """Tell whether this asks how well a model fits its training data, which is scored whole."""
    own = split == "train" and source.hash == about["datasets"].get("main", {}).get("hash")
    if own:
        log.warning("The model learnt from this split, so these scores say nothing of new data.")
    return own


def account_for(left_out: int, total: int, unit: str, split: str, source: object) -> str | None:
    """Say how much of a split is left out of its score, and refuse if that is all of it."""
    cause = "learnt from" if split == "dev" else "learnt from or was tuned on"
    if left_out == total:
        remedy = "; `dataset create --split-by sentence` keeps texts apart" if unit == "sentences" else ""
        raise EmphoraError(
            f"nothing is left to score in the {split} split of {source}: "
            f"the model {cause} all {total:,} of its {unit}\n"
            f"Use a dataset with other texts in that split{remedy}."
        )
    if left_out:
        return (
            f"Left {left_out:,} of {total:,} {unit} out of the {split} score on {source}, "
            f"because the model {cause} them."
        )
    return None
