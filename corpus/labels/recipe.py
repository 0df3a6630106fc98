"""The parameters of a label run."""

from dataclasses import asdict, dataclass, fields
from enum import StrEnum
from typing import Any

from corpus.errors import UsageError

# Raise it when the same recipe would give other labels, as after a change to a built-in stop list.
LABELS_VERSION = 1
TOP_LEVEL = 30


class Scope(StrEnum):
    SENTENCE = "sentence"
    PASSAGE = "passage"
    SPEAKER = "speaker"


class SyllableSource(StrEnum):
    PHONES = "phones"
    PYPHEN = "pyphen"


@dataclass(frozen=True)
class LabelRecipe:
    """The defaults are Chen and Pan's. Without `stop_words`, each language has its built-in list."""

    scope: Scope = Scope.SENTENCE
    low_percentile: float = 5
    high_percentile: float = 95
    threshold: int = 15
    rise: int = 4
    fall: int = 2
    stop_words: tuple[str, ...] | None = None
    syllables: SyllableSource = SyllableSource.PHONES

    def __post_init__(self) -> None:
        for name, choices in (("scope", list(Scope)), ("syllables", list(SyllableSource))):
            if getattr(self, name) not in choices:
                raise UsageError(f"{name} cannot be {getattr(self, name)!r}; choose {' or '.join(choices)}")
        if not 0 <= self.low_percentile < self.high_percentile <= 100:
            raise UsageError("the percentiles must lie between 0 and 100, the low one below the high one")
        for name in ("threshold", "rise", "fall"):
            if not 0 <= getattr(self, name) <= TOP_LEVEL:
                raise UsageError(f"{name} counts levels; give a number from 0 to {TOP_LEVEL}")

    def parameters(self) -> dict[str, Any]:
        """The recipe as a run records it."""
        return asdict(self) | {
            "low_percentile": float(self.low_percentile),
            "high_percentile": float(self.high_percentile),
            "stop_words": "default" if self.stop_words is None else sorted(set(self.stop_words)),
            "method": "paper",
            "version": LABELS_VERSION,
        }

    @classmethod
    def from_parameters(cls, parameters: dict[str, Any]) -> "LabelRecipe":
        values = {field.name: parameters[field.name] for field in fields(cls)}
        stop_words = values.pop("stop_words")
        return cls(**values, stop_words=None if stop_words == "default" else tuple(stop_words))
