"""The project's tagger, over a stream's words and prosody."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpus.errors import EmphoraError
from corpus.formats.examples import Example
from corpus.labels.words import base_language
from corpus.prosody.features import MEASURES_VERSION
from training.batches import GAP
from training.fit import fit as fit_tagger
from training.hub import pretrained_file
from training.model import Model
from training.model import load as load_tagger
from training.segmentation.features import NAMES, Matrix, thinned
from training.segmentation.kinds import ENGLISH_ENCODER, METHOD_VERSION, OTHER_ENCODER
from training.segmentation.scaling import Scale
from training.segmentation.streams import Stream
from training.settings import NO_VECTORS, Settings
from training.workflow import by_content

WINDOW = 80  # words and gaps that are read together
_MARGIN = 10  # at either end of a window, context that is read but not labelled
_UNSURE = 2  # in training, the last places of a window see too little of what follows
_GAP_S = 0.1
_SMALL_WORDS = 50_000
_WORDS_READ, _MOST_EPOCHS = 300_000, 3  # by a transformer in all its epochs, which bounds the time


class _Read(NamedTuple):
    """A stream as the tagger reads it. `asked` has the token that answers for each word's boundary."""

    tokens: list[str]
    features: Matrix
    asked: NDArray[np.int64]


def _read(stream: Stream, features: Matrix, scale: Scale) -> _Read:
    """A gap stands at each pause. A pretrained encoder takes it for a masked token, and so starts out
    knowing where a full stop would fit."""
    pause, untimed = (stream.features[:, NAMES.index(name)] for name in ("pause_after_s", "untimed_after"))
    gaps = (untimed == 0) & ~(pause < _GAP_S)
    tokens = [token for word, gap in zip(stream.words, gaps, strict=True) for token in (word, GAP)[: 1 + gap]]
    asked = np.cumsum(1 + gaps) - 1
    return _Read(tokens, scale(features).repeat(1 + gaps, axis=0), asked)


@dataclass(frozen=True)
class Neural:
    model: Model
    scale: Scale

    def log_odds(self, stream: Stream) -> NDArray[np.float64]:
        """Of one stream alone: in low precision, what else is in a batch would blur the result."""
        tokens, features, asked = _read(stream, stream.features, self.scale)
        step = WINDOW - 2 * _MARGIN
        starts = range(0, len(tokens), step)
        firsts = [max(min(start - _MARGIN, len(tokens) - WINDOW), 0) for start in starts]
        windows = ({"tokens": tokens[n : n + WINDOW], "features": features[n : n + WINDOW]} for n in firsts)
        found = zip(starts, firsts, self.model.probabilities(windows, fast=True), strict=True)
        kept = np.concatenate([rows[start - first :][:step] for start, first, rows in found])[asked]
        no, yes = np.log(kept.astype(np.float64) + 1e-12).T
        return np.asarray(yes - no)

    def save(self, folder: Path) -> None:
        self.model.about["quantiles"] = self.scale.quantiles
        self.model.save(folder)


def load(folder: Path, device: str | None) -> Neural:
    model = load_tagger(folder, device)
    return Neural(model, Scale(model.about["quantiles"]))


class _Windows:
    """Streams as a source of examples. Each epoch cuts them at other places, and hides other features."""

    task, holds = "boundaries", "passages"

    def __init__(self, train: Sequence[Stream], dev: Sequence[Stream], scale: Scale) -> None:
        self.streams, self.scale, self.hash = {"train": train, "dev": dev}, scale, ""

    def __str__(self) -> str:
        return "the dataset"

    def examples(self, split: str) -> Iterator[Example]:
        return self._cut(split, None)

    def pick(self, split: str, places: Sequence[int]) -> Iterator[Example]:
        windows = list(self._cut(split, np.random.default_rng(list(places[:8]))))
        return (windows[place] for place in places)

    def _cut(self, split: str, random: np.random.Generator | None) -> Iterator[Example]:
        for stream in self.streams[split]:
            given = stream.features if random is None else thinned(stream.features, random)
            tokens, features, asked = _read(stream, given, self.scale)
            labels = np.full(len(tokens), None)
            labels[asked[stream.scored]] = stream.labels[stream.scored].tolist()
            count = -(-len(tokens) // WINDOW)
            edges = np.linspace(0, len(tokens), count + 1).astype(int)
            if random is not None:
                edges[1:-1] += random.integers(-WINDOW // 4, WINDOW // 4)
            for start, end in pairwise(edges):
                own = labels[start:end].tolist()
                if end < len(tokens):
                    own[-_UNSURE:] = [None] * _UNSURE
                yield {"tokens": tokens[start:end], "labels": own, "features": features[start:end]}


def settings_for(
    kind: str, train: Sequence[Stream], language: str, epochs: int | None, encoder: str | None, seed: int
) -> Settings:
    """A small dataset is read more often, in smaller batches, so that it still makes enough steps."""
    english, words = base_language(language) == "en", sum(map(len, train))
    return Settings(
        model=kind,
        seed=seed,
        epochs=epochs or (min(max(_WORDS_READ // words, 1), _MOST_EPOCHS) if kind == "transformer" else 20),
        batch_size=4 if words < _SMALL_WORDS else 6,
        max_words=2 * WINDOW,
        width=128,
        vectors=NO_VECTORS,
        encoder=encoder or (ENGLISH_ENCODER if english else OTHER_ENCODER),
        feeding="A:2000 C:full",
        select_by="f1",
    )


def fingerprint(about: Mapping[str, object], settings: Settings) -> str:
    """Of all that decides the model, so that only the same command goes on from a checkpoint."""
    parts = [METHOD_VERSION, MEASURES_VERSION, about, *by_content(settings)]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]


def fit(
    train: Sequence[Stream],
    dev: Sequence[Stream],
    aux: Sequence[Stream],
    settings: Settings,
    checkpoint: Path | None,
    device: str | None,
    report: Callable[[str], None],
) -> Neural:
    def say_epoch(row: dict[str, float]) -> None:
        report(
            f"epoch {row['epoch']}  loss {row['loss']:.3f}  dev F {row['F1_1']:.1f}  ({row['seconds']:.0f} s)"
        )

    if settings.model == "transformer":
        _fetch(settings.encoder)
    report(
        f"Training {settings.model} on {sum(map(len, train)):,} words, up to {settings.epochs} epoch(s). "
        "If it is stopped, the same command goes on from the last epoch."
    )
    scale = Scale.of(train)
    other = _Windows(aux, (), scale) if aux else None
    return Neural(
        fit_tagger(_Windows(train, dev, scale), settings, other, checkpoint, say_epoch, device=device), scale
    )


def _fetch(encoder: str) -> None:
    try:
        pretrained_file(encoder, "config.json")
    except EmphoraError as error:
        cause = str(error).partition("\n")[0]
        raise EmphoraError(f"{cause}\nOffline, give a folder as --encoder, or use --model boosted.") from None
