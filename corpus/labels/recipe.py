"""The parameters of a label run."""

import hashlib
from dataclasses import asdict, dataclass, fields
from enum import StrEnum
from pathlib import Path
from typing import Any

from corpus.errors import UsageError

# Raise it when the same recipe would give other labels, as after a change to a built-in stop list.
LABELS_VERSION = 1
TOP_LEVEL = 30
TOP_PROMINENCE = 2
PROMINENCE_WEIGHTS = Path(__file__).parent / "data" / "prominence.json"


class Method(StrEnum):
    PAPER = "paper"
    PROMINENCE = "prominence"


# The parameters that mean nothing to the other method.
_ONLY_FOR = {Method.PAPER: ("threshold", "rise", "fall", "stop_words"), Method.PROMINENCE: ("cutoff",)}


class Scope(StrEnum):
    SENTENCE = "sentence"
    PASSAGE = "passage"
    SPEAKER = "speaker"


class SyllableSource(StrEnum):
    PHONES = "phones"
    PYPHEN = "pyphen"


@dataclass(frozen=True)
class LabelRecipe:
    """The parameters of a label run, with Chen and Pan's values as defaults.

    Without `stop_words`, each language uses its built-in list.
    """

    scope: Scope = Scope.SENTENCE
    low_percentile: float = 5
    high_percentile: float = 95
    threshold: int = 15
    rise: int = 4
    fall: int = 2
    stop_words: tuple[str, ...] | None = None
    syllables: SyllableSource = SyllableSource.PHONES
    method: Method = Method.PAPER
    cutoff: float = 1.5

    def __post_init__(self) -> None:
        for name, choices in (
            ("method", list(Method)),
            ("scope", list(Scope)),
            ("syllables", list(SyllableSource)),
        ):
            if getattr(self, name) not in choices:
                raise UsageError(f"{name} cannot be {getattr(self, name)!r}; choose {' or '.join(choices)}")
        if not 0 <= self.low_percentile < self.high_percentile <= 100:
            raise UsageError("the percentiles must lie between 0 and 100, the low one below the high one")
        for name in ("threshold", "rise", "fall"):
            if not 0 <= getattr(self, name) <= TOP_LEVEL:
                raise UsageError(f"{name} counts levels; give a number from 0 to {TOP_LEVEL}")
        if not 0 <= self.cutoff <= TOP_PROMINENCE:
            raise UsageError(f"the cutoff is a prominence; give a number from 0 to {TOP_PROMINENCE}")
        for name in self._unused():
            if getattr(self, name) != getattr(LabelRecipe, name):
                raise UsageError(
                    f"--{name.replace('_', '-')} does nothing under --method {self.method}; leave it out"
                )

    def parameters(self) -> dict[str, Any]:
        """The recipe as a run records it."""
        recorded = asdict(self) | {
            "low_percentile": float(self.low_percentile),
            "high_percentile": float(self.high_percentile),
            "stop_words": "default" if self.stop_words is None else sorted(set(self.stop_words)),
            "cutoff": float(self.cutoff),
            "version": LABELS_VERSION,
        }
        if self.method == Method.PROMINENCE:
            recorded["weights"] = hashlib.sha256(PROMINENCE_WEIGHTS.read_bytes()).hexdigest()[:12]
        return {name: value for name, value in recorded.items() if name not in self._unused()}

    def _unused(self) -> list[str]:
        return [name for method, names in _ONLY_FOR.items() if method != self.method for name in names]

    @classmethod
    def asked_for(cls, **parameters: Any) -> "LabelRecipe":
        """Make the recipe that a user means: by prominence, unless a parameter of the paper's is given."""
        means_paper = parameters and "cutoff" not in parameters
        parameters.setdefault("method", Method.PAPER if means_paper else Method.PROMINENCE)
        return cls(**parameters)

    @classmethod
    def from_parameters(cls, parameters: dict[str, Any]) -> "LabelRecipe":
        values = {field.name: parameters[field.name] for field in fields(cls) if field.name in parameters}
        stop_words = values.pop("stop_words", "default")
        return cls(**values, stop_words=None if stop_words == "default" else tuple(stop_words))
