"""The settings of a training run, and the defaults of each model."""

import re
from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal, NamedTuple, get_type_hints

from corpus.errors import UsageError
from corpus.support.validation import Rule, checked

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


class EpochPart(NamedTuple):
    """A part of an epoch: a number of random examples of one task, or None for all of them."""

    task: str
    examples: int | None


@dataclass(frozen=True)
class Settings:
    """How to build and train a tagger. A field left at -1 or empty takes the model's own default.

    With `equal_updates`, a model without an auxiliary task still takes the main task's turns of `feeding`.
    `shuffle_aux` makes the auxiliary task a control, by shuffling its labels within each sentence.
    With `cloze`, the transformer is a masked language model that fills gaps with punctuation marks.
    Boundary models choose it; users do not.
    """

    model: str = "bilstm"
    seed: Annotated[int, Rule(least=0, most=2**32 - 1)] = 1
    epochs: Annotated[int, Rule(least=1, most=10_000)] = -1
    patience: Annotated[int, Rule(least=1, most=10_000)] = 3
    batch_size: Annotated[int, Rule(least=1, most=100_000)] = 32
    learning_rate: Annotated[float, Rule(least=1e-12, most=100)] = -1.0
    dropout: Annotated[float, Rule(least=0, most=0.95)] = -1.0
    max_words: Annotated[int, Rule(least=2, most=100_000)] = 50
    width: Annotated[int, Rule(least=1, most=4096)] = 300
    vectors: str = DEFAULT_VECTORS
    encoder: str = DEFAULT_ENCODER
    feeding: str = ""
    select_by: Literal["auc", "accuracy", "f1"] = "auc"
    graded: bool = False
    equal_updates: bool = False
    shuffle_aux: bool = False
    # With these four off and no dropout, an LSTM is Chen and Pan's.
    spelling_vectors: bool = True
    rescale_vectors: bool = True
    average_weights: bool = True
    tune_threshold: bool = True
    cloze: bool = False

    def __post_init__(self) -> None:
        defaults = _TRANSFORMER if self.model == "transformer" else _LSTM
        for name, value in (defaults | {"feeding": FEEDING.get(self.model)}).items():
            if getattr(self, name) in (-1, ""):
                object.__setattr__(self, name, value)
        checked(self.recorded(), SETTINGS_KEYS)
        self.turns(with_aux=True)

    @classmethod
    def of(cls, **given: Any) -> "Settings":
        """Make settings from a user's keywords, where None means the default."""
        return cls(**checked(given, SETTINGS_KEYS))

    def recorded(self) -> dict[str, Any]:
        """Return the settings that a user can choose, as models and experiments record them."""
        return {name: value for name, value in asdict(self).items() if name in SETTINGS_KEYS}

    def turns(self, with_aux: bool) -> list[EpochPart]:
        """Return the parts of an epoch, in the feeding order."""
        if not (with_aux or self.equal_updates):
            return [EpochPart("main", None)]
        turns = []
        for part in self.feeding.replace(",", " ").split():
            if not (found := re.fullmatch(r"([ac]):(full|[1-9]\d{0,9})", part.lower())):
                raise UsageError(f"cannot read {part!r} in the feeding order; write it as A:2000 or C:full")
            task = "aux" if found[1] == "a" else "main"
            turns.append(EpochPart(task, None if found[2] == "full" else int(found[2])))
        if {turn.task for turn in turns} != {"aux", "main"}:
            raise UsageError("a feeding order needs both tasks, as in A:2000 C:full")
        return [turn for turn in turns if with_aux or turn.task == "main"]


SETTINGS_KEYS = get_type_hints(Settings, include_extras=True) | {"model": Literal[MODELS]}
del SETTINGS_KEYS["cloze"]
