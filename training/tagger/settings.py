"""What a training run can be told, and the defaults of each model."""

import os
import re
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from corpus.errors import UsageError

DEFAULT_VECTORS = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_ENCODER = "FacebookAI/roberta-base"
NO_VECTORS = "none"

# Table 4 of Chen and Pan: A is the auxiliary task and C the main one.
FEEDING = {
    "lstm": "A:2500 C:1500 A:2500 C:full",
    "bilstm": "A:2000 C:2000 A:2000 C:full",
    "stacked": "A:2000 C:2000 A:2000 C:full",
    "transformer": "A:2000 C:full",
}
MODELS = tuple(FEEDING)
_LSTM = {"epochs": 30, "learning_rate": 1.0, "dropout": 0.3}
_TRANSFORMER = {"epochs": 2, "learning_rate": 8e-5, "dropout": 0.0}
_RANGES = {
    "epochs": (1, 10_000),
    "patience": (1, 10_000),
    "batch_size": (1, 100_000),
    "max_words": (2, 100_000),
    "width": (1, 4096),
    "seed": (0, 2**32 - 1),
    "learning_rate": (1e-12, 100),
    "dropout": (0, 0.95),
}


class EpochPart(NamedTuple):
    """Part of an epoch: so many random examples of one task, or all of them."""

    task: str
    examples: int | None


@dataclass(frozen=True)
class Settings:
    """A field left at -1 or empty takes the model's own default."""

    model: str = "bilstm"
    seed: int = 1
    epochs: int = -1
    patience: int = 3
    batch_size: int = 32
    learning_rate: float = -1.0
    dropout: float = -1.0
    max_words: int = 50
    width: int = 300
    vectors: str = DEFAULT_VECTORS
    encoder: str = DEFAULT_ENCODER
    feeding: str = ""
    select_by: str = "accuracy"

    def __post_init__(self) -> None:
        if self.model not in MODELS:
            raise UsageError(f"there is no model {self.model!r}; choose one of {', '.join(MODELS)}")
        defaults = _TRANSFORMER if self.model == "transformer" else _LSTM
        for name, value in (defaults | {"feeding": FEEDING[self.model]}).items():
            if getattr(self, name) in (-1, ""):
                object.__setattr__(self, name, value)
        for field in fields(self):
            value = getattr(self, field.name)
            if type(value) not in ((int, float) if field.type is float else (field.type,)):
                kind = {str: "text", int: "a whole number"}.get(type(field.default), "a number")
                raise UsageError(f"{field.name} must be {kind}, not {value!r}")
        for name, (least, most) in _RANGES.items():
            if not least <= getattr(self, name) <= most:
                raise UsageError(f"{name} must be from {least} to {most}, not {getattr(self, name)}")
        if self.select_by not in ("accuracy", "f1"):
            raise UsageError(f"select_by must be accuracy or f1, not {self.select_by!r}")
        self.turns(with_aux=True)

    @classmethod
    def of(cls, **given: Any) -> "Settings":
        """From a user's keywords, where None means the default."""
        known = [field.name for field in fields(cls)]
        if unknown := [name for name in given if name not in known]:
            raise UsageError(f"there is no setting {unknown[0]!r}; the settings are {', '.join(known)}")
        given |= {name: os.fspath(value) for name, value in given.items() if isinstance(value, os.PathLike)}
        return cls(**{name: value for name, value in given.items() if value is not None})

    def turns(self, with_aux: bool) -> list[EpochPart]:
        if not with_aux:
            return [EpochPart("main", None)]
        turns = []
        for part in self.feeding.replace(",", " ").split():
            if not (found := re.fullmatch(r"([ac]):(full|[1-9]\d{0,9})", part.lower())):
                raise UsageError(f"cannot read {part!r} in the feeding order; write it as A:2000 or C:full")
            task = "aux" if found[1] == "a" else "main"
            turns.append(EpochPart(task, None if found[2] == "full" else int(found[2])))
        if {turn.task for turn in turns} != {"aux", "main"}:
            raise UsageError("a feeding order needs both tasks, as in A:2000 C:full")
        return turns
