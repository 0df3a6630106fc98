"""The readings of words in any language but English: by the lexicon, else by rule, else by the spelling."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from corpus.records.document import Document, Pronunciation
from corpus.text import espeak
from corpus.text.forms import lowercase
from corpus.text.ipa import split_phones
from corpus.text.language import Language
from corpus.text.languages import cldr
from corpus.text.languages.abbreviations import expansions
from corpus.text.languages.english.readings import LONGEST_READABLE, distinct, in_sequence
from corpus.text.languages.numerals import read_number, read_roman
from corpus.text.languages.unspaced import unspaced
from corpus.text.letters import read_spelling, with_vowels
from corpus.text.phone_sets import Phones, pronunciation

Readings = tuple[Pronunciation, ...]

_LIAISON = "‿"  # ends a French word that stands before a vowel
_FRENCH_VOWEL = re.compile("[aeiouyhàâéèêîôœ]", re.IGNORECASE)
_LONGEST_ACRONYM = 5


class _Placed(NamedTuple):
    """A printed word, and the phrases that its neighbours show it to be read as."""

    word: str
    phrases: tuple[str, ...] = ()


class WordReader:
    """Reads the words of one language, and remembers them. `entries` are the user's, in IPA."""

    def __init__(self, language: Language, entries: Mapping[str, Sequence[Phones]], in_ipa: bool) -> None:
        self._language, self._entries, self._in_ipa = language, entries, in_ipa
        self._unspaced = unspaced(language.code)
        self._readings: dict[_Placed, Readings] = {}
        self._plain: dict[str, list[Pronunciation]] = {}

    def read(self, document: Document) -> list[Readings]:
        """Return the readings of each of `document.words`."""
        sentences = ([word.text for word in sentence.words] for sentence in document.sentences)
        words = [each for sentence in sentences for each in self._in_context(sentence)]
        new = {word: self._phrases(word) for word in dict.fromkeys(words) if word not in self._readings}
        parts = dict.fromkeys(part for phrases in new.values() for phrase in phrases for part in phrase)
        self._pronounce([part for part in parts if part not in self._plain])
        for word, phrases in new.items():
            each = [in_sequence([self._plain[part] for part in phrase]) for phrase in phrases]
            ranks = range(max(map(len, each), default=0))
            self._readings[word] = tuple(distinct([said[n] for n in ranks for said in each if said[n:]]))
        return [self._readings[word] for word in words]

    def _in_context(self, words: list[str]) -> Iterator[_Placed]:
        code, respell = self._language.code, self._unspaced and self._unspaced.respell
        unknown = [word for word in words if not self._entry(word)]
        respelt = respell(words) if respell and unknown else [None] * len(words)
        for before, word, after, said in zip(["", *words], words, [*words[1:], ""], respelt, strict=False):
            if said:
                yield _Placed(word, (said,))
            elif word[-1] == "." and (shared := self._share_of_phrase(before, word, after)):
                yield _Placed(word, shared)
            elif before[-1:].isdigit() and word.lower() not in expansions(code):
                yield _Placed(word, cldr.unit_names(code).get(word.lower().rstrip("."), ()))
            elif self._language.base == "fr" and word[-1] in "dnprstxz" and _FRENCH_VOWEL.match(after):
                yield _Placed(word, (lowercase(word) + _LIAISON,))
            else:
                yield _Placed(word)

    def _share_of_phrase(self, before: str, word: str, after: str) -> tuple[str, ...]:
        """Give each half of an abbreviation such as `z. B.` its own word of the phrase."""
        for half, pair in enumerate([word + after, before + word]):
            if pair != word and (phrases := expansions(self._language.code).get(pair.lower())):
                return (phrases[0].partition(" ")[2 * half],)
        return ()

    def _lower(self, word: str) -> str:
        dotless = self._language.base in ("tr", "az")
        return lowercase(word.replace("I", "ı").replace("İ", "i") if dotless else word).replace("\xad", "")

    def _entry(self, printed: str) -> str | None:
        word = self._lower(printed)
        forms = (word, lowercase(printed), word.rstrip("."), word.strip("'"))
        return next((form for form in forms if form in self._entries), None)

    def _phrases(self, placed: _Placed) -> list[list[str]]:
        """List the ways to say a printed word, each as plain words."""
        printed, code = placed.word, self._language.code
        if own := self._entry(printed):
            return [[own]]
        word = self._lower(printed)
        if len(word) > LONGEST_READABLE:
            return []
        if self._in_ipa:
            return [[word]]
        if re.search(r"\d", word):
            usual = read_number(word, code)
        elif not any(map(str.isalpha, word)):
            usual = [*expansions(code).get(word, ()), *cldr.unit_names(code).get(word, ())]
        else:
            usual = [*expansions(code).get(word, ()), *read_roman(printed, code), word]
            if self._language.voice and printed.isupper() and 1 < len(word) <= _LONGEST_ACRONYM:
                usual.append(" ".join(word))
        return [self._parts(phrase) for phrase in [*placed.phrases, *usual]]

    def _parts(self, phrase: str) -> list[str]:
        """Cut a phrase into words. A compound or an elision is cut only where the lexicon has its parts."""
        parts: list[str] = []
        for word in "".join(
            each if _is_of_word(each) else " " for each in phrase.replace("\xad", "")
        ).split():
            pieces = re.findall(r"[^'‐‑-]+'?", word)
            known = word not in self._entries and any(piece in self._entries for piece in pieces)
            parts += pieces if known else [word] * bool(pieces)
        return parts

    def _pronounce(self, words: list[str]) -> None:
        asked = [word for word in words if word not in self._entries and self._is_for_voice(word)]
        # The word after a liaison is there only to bring it about.
        lines = [word.replace(_LIAISON, " ami") for word in asked]
        answers = dict(zip(asked, espeak.read_aloud(lines, self._language.voice or ""), strict=True))
        for word in words:
            said, spoken = answers.get(word, []), word.removesuffix(_LIAISON)
            if word in self._entries:
                self._plain[word] = [pronunciation(word, [phones]) for phones in self._entries[word]]
            elif word != spoken:
                self._plain[word] = [_by_rule(spoken, said[:-1])] if said[1:] else []
            elif said and self._language.voice == "ar":
                # Arabic is written without its short vowels, and the program knows those of few words.
                heard = [phone for part in said for phone in part]
                self._plain[word] = _guesses(word, dict.fromkeys([tuple(heard), *with_vowels(heard)]))
            elif said:
                # The program names a lone letter, which is often a word: the `v` of Czech `v lese`.
                bare = [_by_rule(word, [way]) for way in read_spelling(word)[:1]] if len(word) == 1 else []
                named = _by_rule(word, said)
                self._plain[word] = [*bare, named] if sum(map(len, said)) > 1 else [named]
            else:
                self._plain[word] = self._without_voice(word)

    def _without_voice(self, word: str) -> list[Pronunciation]:
        if self._in_ipa:
            return [pronunciation(word, [phones])] if (phones := split_phones(word)) else []
        if re.search(r"\d", word):
            return []
        if self._unspaced and self._unspaced.run.fullmatch(word):
            return [_by_rule(word, [phones]) for phones in self._unspaced.read(word) if phones]
        return _guesses(word, read_spelling(word))

    def _is_for_voice(self, word: str) -> bool:
        """A voice reads digits and its own script. It would only name the letters of any other."""
        if self._in_ipa or not self._language.voice:
            return False
        return word.isdigit() or cldr.letters_of(self._language.code).search(word) is not None


def _guesses(word: str, ways: Iterable[Sequence[str]]) -> list[Pronunciation]:
    return [pronunciation(word, [phones])._replace(guessed=True) for phones in ways]


def _by_rule(spoken: str, words: Sequence[Sequence[str]]) -> Pronunciation:
    return pronunciation(spoken, words)._replace(guessed=True, by_rule=True)


def _is_of_word(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN" or character in "'-‐‑·\u200c\u200d" + _LIAISON
