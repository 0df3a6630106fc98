"""What `--model` asks for, in `ingest` and in `align` alike."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

from corpus.align.model_file import read_model
from corpus.errors import UsageError
from corpus.records.learnt import LearntModel
from corpus.text.forms import base_language

# Use the English model as it is; learn anew from the recordings at hand.
NONE, NEW = "none", "new"


class ModelChoice(NamedTuple):
    """A model that was read from a file, or one of the two words, or by default neither."""

    given: LearntModel | None = None
    word: str | None = None

    @classmethod
    def of(cls, option: str | Path | None) -> Self:
        if isinstance(option, str) and option in (NONE, NEW):
            return cls(word=option)
        return cls(read_model(Path(option)) if option else None)

    def check(self, languages: Sequence[str]) -> None:
        """Raise if there is a model, but every recording is said to be in English."""
        if self.given and languages and not any(map(is_learnable, languages)):
            raise UsageError(
                f"the model is for the language {self.given.language}, and the recordings are taken to be in "
                f"English; add --language {self.given.language}, or leave out --model"
            )


def is_learnable(language: str) -> bool:
    """English has a model of its own, and always takes that."""
    return base_language(language) != "en"


def note_on(model: LearntModel, language: str, remark: str | None = None) -> str:
    """Say which model a recording in `language` was aligned with."""
    amount = f"{model.seconds:.0f} seconds" if model.seconds < 120 else f"{model.seconds / 60:,.0f} minutes"
    other = "another language, " * (base_language(model.language) != base_language(language))
    note = f"aligned with a model that was learnt from {amount} of {other}`{model.language}`"
    return f"{note}; {remark}" if remark else note
