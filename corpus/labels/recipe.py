"""The parameters of a label run."""

import hashlib
import json
from collections.abc import Iterable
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
PROMINENCE_WEIGHTS = Path(__file__).parent / "data" / "prominence.txt"


class Method(StrEnum):
    PAPER = "paper"
    PROMINENCE = "prominence"


class ProsodicCue(StrEnum):
    DURATION = "duration"
    PITCH = "pitch"
    ENERGY = "energy"


@dataclass(frozen=True)
class Learnt:
    """A labeller that was fitted to a user's `column`. Its `trees`, and a `report` on them, are JSON."""

    column: str
    trees: str
    report: str


# The parameters that mean nothing to the other method.
_ONLY_FOR = {
    Method.PAPER: ("threshold", "rise", "fall", "stop_words"),
    Method.PROMINENCE: ("cutoff", "cues", "learnt"),
}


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
    cues: tuple[ProsodicCue, ...] = tuple(ProsodicCue)
    learnt: Learnt | None = None

    def __post_init__(self) -> None:
        checked({name: getattr(self, name) for name in _KEYS}, _KEYS)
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
            "cues": list(self.cues),
            "version": LABELS_VERSION,
        }
        del recorded["learnt"]
        if self.learnt:
            recorded |= {
                "learn_from": self.learnt.column,
                "trees": self.learnt.trees,
                "learnt": json.loads(self.learnt.report),
            }
        if self.method == Method.PROMINENCE:
            recorded["weights"] = hashlib.sha256(PROMINENCE_WEIGHTS.read_bytes()).hexdigest()[:12]
        return {name: value for name, value in recorded.items() if name not in self._unused()}

    def _unused(self) -> list[str]:
        return [name for method, names in _ONLY_FOR.items() if method != self.method for name in names]

    @classmethod
    def asked_for(cls, **parameters: Any) -> "LabelRecipe":
        """Make the recipe that a user means: by prominence, unless a parameter of the paper's is given."""
        means_paper = parameters and parameters.keys().isdisjoint(_ONLY_FOR[Method.PROMINENCE])
        parameters.setdefault("method", Method.PAPER if means_paper else Method.PROMINENCE)
        cues = _named_cues(parameters.pop("cues", cls.cues))
        return cls(**checked(parameters, _KEYS), cues=cues)

    @classmethod
    def repeats(cls, parameters: dict[str, Any]) -> bool:
        """Tell whether this version can give a further passage the labels of a run with these parameters."""
        recipe = {name: value for name, value in parameters.items() if name != "measured_again"}
        return cls.from_parameters(recipe).parameters() == recipe

    @classmethod
    def from_parameters(cls, parameters: dict[str, Any]) -> "LabelRecipe":
        values = {field.name: parameters[field.name] for field in fields(cls) if field.name in parameters}
        stop_words = values.pop("stop_words", "default")
        values["cues"] = tuple(map(ProsodicCue, values.get("cues", ProsodicCue)))
        if "learnt" in values:
            report = json.dumps(values["learnt"], sort_keys=True)
            values["learnt"] = Learnt(parameters["learn_from"], parameters["trees"], report)
        return cls(**values, stop_words=None if stop_words == "default" else tuple(stop_words))


def _named_cues(given: str | Iterable[str]) -> tuple[ProsodicCue, ...]:
    """Read a list of cues, or their names with commas between, into their usual order."""
    names = {str(name).strip() for name in (given.split(",") if isinstance(given, str) else given)}
    if not names or not names <= set(ProsodicCue):
        raise UsageError(f"--cues takes one or more of {', '.join(ProsodicCue)}, with commas between")
    return tuple(cue for cue in ProsodicCue if cue in names)


_KEYS = get_type_hints(LabelRecipe, include_extras=True)
del _KEYS["cues"], _KEYS["learnt"]
