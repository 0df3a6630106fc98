"""A language as a value: what decides how its text is read aloud."""

from dataclasses import dataclass
from functools import cache

from corpus.text import espeak
from corpus.text.forms import base_language, is_english
from corpus.text.phone_sets import ARPABET, IPA, PhoneSet


@dataclass(frozen=True)
class Language:
    """`code` is a language tag. `voice` is espeak-ng's for it, if it has one that reads well."""

    code: str
    phone_set: PhoneSet
    voice: str | None = None

    @property
    def base(self) -> str:
        return base_language(self.code)

    @property
    def recipe(self) -> dict[str, str]:
        """Return what an alignment run records of the language."""
        recipe = {"language": self.code, "phone_set": self.phone_set.name}
        if self.voice and (version := espeak.version()):
            recipe["voice"] = f"espeak-ng {version} {self.voice}"
        return recipe


ENGLISH = Language("en", ARPABET)


@cache
def find_language(code: str) -> Language:
    """Return the language of a tag such as `fr` or `pt-BR`. The subtag `fonipa` marks a text in IPA."""
    if is_english(code):
        return ENGLISH
    return Language(code, IPA, None if code.endswith("fonipa") else espeak.voice_for(code))
