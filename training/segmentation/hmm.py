"""The hidden-event HMM of Kolář, Liu and Shriberg (2009): trigram transitions, and trees for observations.

Sources are interpolated log-linearly, so one search on dev sets the weights of text and prosody together.
"""

import json
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from corpus.align.compiled import Doubles
from corpus.errors import EmphoraError
from training.segmentation import lattice
from training.segmentation.features import NAMES
from training.segmentation.ngrams import Trigrams
from training.segmentation.prosody_model import Column, ProsodyModel, fit_prosody
from training.segmentation.scores import best_threshold
from training.segmentation.streams import Stream
from training.segmentation.tags import tagged
from training.segmentation.text_sources import TextSource, Tokens, fit_sources
from training.segmentation.trees import Forest

Part = TextSource | ProsodyModel


@dataclass(frozen=True)
class Hmm:
    parts: Mapping[str, Part]
    weights: Sequence[float]
    bias: float
    threshold: float
    tagger: str | None = None

    def posteriors(self, streams: Sequence[Stream]) -> list[Doubles]:
        """For each word, the chance that a sentence ends after it."""
        spoken = tagged([stream for stream in streams if len(stream)], self.tagger)
        if not spoken:
            return [np.zeros(0) for _ in streams]
        if _reads_tags(self.parts) and not all(stream.tags for stream in spoken):
            raise EmphoraError(
                "this model was trained on tagged words, and these have no tags; give it CoNLL-U"
            )
        evidence = [part.evidence(spoken) for part in self.parts.values()]
        chances = lattice.decode(evidence, self.weights, self.bias, lattice.allowed_events(spoken))
        return np.split(chances, np.cumsum([len(stream) for stream in streams])[:-1])

    def save(self, folder: Path) -> None:
        """Write hmm.json and hmm.npz in a folder that exists."""
        parts: dict[str, Any] = {}
        arrays: dict[str, Any] = {}
        for name, part in self.parts.items():
            parts[name] = vars(part.tokens) if isinstance(part, TextSource) else {"columns": part.columns}
            tables = part.trigrams if isinstance(part, TextSource) else part.forest
            arrays |= {f"{name}.{field}": array for field, array in tables._asdict().items()}
        (folder / "hmm.json").write_text(json.dumps(vars(self) | {"parts": parts}), encoding="utf-8")
        np.savez_compressed(folder / "hmm.npz", **arrays)


def fit(
    train: Sequence[Stream],
    dev: Sequence[Stream],
    *,
    text: bool = True,
    prosody: Literal["all", "pause"] | None = "all",
    aux: Sequence[Stream] = (),
    tagger: str | None = None,
    seed: int = 0,
) -> Hmm:
    """`tagger` names a spaCy model. Without one, the tag sources are used only if the streams have tags."""
    train, dev, aux = ([stream for stream in streams if len(stream)] for streams in (train, dev, aux))
    if not train or not dev:
        raise EmphoraError("the HMM needs words in both train and dev; make a dataset of more recordings")
    parts: dict[str, Part] = {}
    if text:
        train, dev = tagged(train, tagger), tagged(dev, tagger)
        parts |= fit_sources(train, dev, aux)
    if prosody:
        parts["prosody"] = fit_prosody(train, dev, pause_only=prosody == "pause", seed=seed)
    return combine(parts, dev, tagger)


def combine(parts: Mapping[str, Part], dev: Sequence[Stream], tagger: str | None = None) -> Hmm:
    """Tune the weights of fitted parts, and the threshold. A part of weight 0 is left out."""
    evidence = [part.evidence(dev) for part in parts.values()]
    weights, bias, _ = lattice.weigh(evidence, dev)
    chances = lattice.decode(evidence, weights, bias, lattice.allowed_events(dev))
    scored = np.concatenate([stream.scored for stream in dev])
    threshold, _ = best_threshold(np.concatenate([stream.labels for stream in dev])[scored], chances[scored])
    used = {name: part for (name, part), weight in zip(parts.items(), weights, strict=True) if weight}
    return Hmm(used, list(filter(None, weights)), bias, threshold, tagger if _reads_tags(used) else None)


def _reads_tags(parts: Mapping[str, Part]) -> bool:
    return any(isinstance(part, TextSource) and part.tokens.tags for part in parts.values())


def load(folder: Path) -> Hmm:
    try:
        saved = json.loads((folder / "hmm.json").read_text(encoding="utf-8"))
        with np.load(folder / "hmm.npz", allow_pickle=False) as arrays:
            parts = {name: _part(name, details, arrays) for name, details in saved["parts"].items()}
        return Hmm(**saved | {"parts": parts})
    except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
        raise EmphoraError(
            f"{folder} is not a whole HMM ({error}). Copy it again, or train it again."
        ) from error


def _part(name: str, details: dict[str, Any], arrays: Mapping[str, Any]) -> Part:
    """Compiled loops do not check their indexes, so files that do not belong together are refused here."""
    if "columns" in details:
        forest = Forest(*(arrays[f"{name}.{field}"] for field in Forest._fields))
        columns = [Column(*column) for column in details["columns"]]
        if forest.column.max() >= len(columns) or any(column.feature not in NAMES for column in columns):
            raise ValueError("its trees ask for features that are not known")
        return ProsodyModel(columns, forest)
    tokens, trigrams = Tokens(**details), Trigrams(*(arrays[f"{name}.{f}"] for f in Trigrams._fields))
    if tokens.size != len(trigrams.unigram):
        raise ValueError("hmm.json and hmm.npz are from different models")
    return TextSource(tokens, trigrams)
