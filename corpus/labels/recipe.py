"""The parameters of a label run."""

import hashlib
from dataclasses import asdict, dataclass, fields
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, get_type_hints

from corpus.errors import UsageError
from corpus.support.validation import Rule, checked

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


_Percentile = Annotated[float, Rule(least=0, most=100)]
_Levels = Annotated[float, Rule("a number of levels", 0, TOP_LEVEL)]


@dataclass(frozen=True)
class LabelRecipe:
    """The parameters of a label run, with Chen and Pan's values as defaults.

    Without `stop_words`, each language uses its built-in list.
    """

    scope: Scope = Scope.SENTENCE
    low_percentile: _Percentile = 5
    high_percentile: _Percentile = 95
    threshold: _Levels = 15
    rise: _Levels = 4
    fall: _Levels = 2
    stop_words: Annotated[tuple[str, ...] | None, Rule("a list of words")] = None
    syllables: SyllableSource = SyllableSource.PHONES
    method: Method = Method.PAPER
    cutoff: Annotated[float, Rule("a prominence", 0, TOP_PROMINENCE)] = 1.5

    def __post_init__(self) -> None:
        checked(vars(self), _KEYS)
        if self.low_percentile >= self.high_percentile:
            raise UsageError("the low percentile must be below the high one")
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
        return cls(**checked(parameters, _KEYS))

    @classmethod
    def from_parameters(cls, parameters: dict[str, Any]) -> "LabelRecipe":
        values = {field.name: parameters[field.name] for field in fields(cls) if field.name in parameters}
        stop_words = values.pop("stop_words", "default")
        return cls(**values, stop_words=None if stop_words == "default" else tuple(stop_words))


_KEYS = get_type_hints(LabelRecipe, include_extras=True)
