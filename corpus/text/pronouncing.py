"""The readings of words in any language but English: by the lexicon, else espeak-ng, else the spelling."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from corpus.records.document import Pronunciation
from corpus.text import espeak
from corpus.text.forms import lowercase
from corpus.text.ipa import split_phones
from corpus.text.language import Language
from corpus.text.languages.english.readings import LONGEST_READABLE, distinct, in_sequence
from corpus.text.letters import read_spelling
from corpus.text.phone_sets import Phones, pronunciation

Readings = tuple[Pronunciation, ...]


class Pronouncer:
    """Reads the words of one language, and remembers them. `entries` are the user's, in IPA."""

    def __init__(self, language: Language, entries: Mapping[str, Sequence[Phones]], in_ipa: bool) -> None:
        self._language, self._entries, self._in_ipa = language, entries, in_ipa
        self._readings: dict[str, Readings] = {}
        self._plain: dict[str, list[Pronunciation]] = {}

    def read(self, words: Sequence[str]) -> list[Readings]:
        """Return the readings of each printed word."""
        new = {word: self._phrases(word) for word in dict.fromkeys(words) if word not in self._readings}
        parts = dict.fromkeys(part for phrases in new.values() for phrase in phrases for part in phrase)
        self._pronounce([part for part in parts if part not in self._plain])
        for word, phrases in new.items():
            each = [in_sequence([self._plain[part] for part in phrase]) for phrase in phrases]
            in_turn = [
                said[rank] for rank in range(max(map(len, each), default=0)) for said in each if said[rank:]
            ]
            self._readings[word] = tuple(distinct(in_turn))
        return [self._readings[word] for word in words]

    def _phrases(self, printed: str) -> list[list[str]]:
        """List the ways to say a printed word as plain words."""
        word = lowercase(printed).replace("\xad", "")
        if len(word) > LONGEST_READABLE:
            return []
        if own := [each for each in (word, word.rstrip("."), word.strip("'")) if each in self._entries]:
            return [own[:1]]
        return [re.sub(r"[^\w']", lambda match: match[0] if _is_mark(match[0]) else " ", word).split()]

    def _pronounce(self, words: list[str]) -> None:
        asked = [word for word in words if word not in self._entries and self._is_for_voice(word)]
        answers = dict(zip(asked, espeak.read_aloud(asked, self._language.voice or ""), strict=True))
        for word in words:
            if word in self._entries:
                found = [pronunciation(word, [phones]) for phones in self._entries[word]]
            elif said := answers.get(word):
                found = [pronunciation(word, said, guessed=True)]
            elif re.search(r"\d", word):
                found = []
            elif self._in_ipa:
                found = [pronunciation(word, [phones])] if (phones := split_phones(word)) else []
            else:
                found = [pronunciation(word, [phones], guessed=True) for phones in read_spelling(word)]
            self._plain[word] = found

    def _is_for_voice(self, word: str) -> bool:
        return bool(self._language.voice) and not self._in_ipa


def _is_mark(character: str) -> bool:
    return unicodedata.category(character) in ("Mn", "Mc", "Sk") or character in "\u200c\u200d"
