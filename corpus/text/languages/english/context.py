"""The readings of English words, some of which depend on their neighbours."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise

from corpus.records.document import Document, Pronunciation, Sentence
from corpus.text.languages.english import numbers
from corpus.text.languages.english.abbreviations import MONTHS, UNITS
from corpus.text.languages.english.dictionary import Phones, without_digits
from corpus.text.languages.english.readings import Pronouncer, distinct, fold, in_sequence

Readings = tuple[Pronunciation, ...]

_NUMBERED = frozenset(
    "chapter chap. book part volume vol. act scene canto section sonnet psalm letter war appendix".split()
)
_MONEY = re.compile(rf"(?:US)?([$£€¥₹])({numbers.AMOUNT})")
# Words whose readings depend on their neighbours. Every other word is read once and remembered.
_SENSITIVE = re.compile(r"[0-9]{1,2}|(?:US)?[$£€¥₹].*|[A-Z]+(?:['’]?[sS])?|[ivxlc]+")


def pronounce(document: Document, memory: "Memory") -> list[Readings]:
    """Return the readings of each of `document.words`."""
    known = memory.by_word
    result = []
    for sentence in document.sentences:
        words = [token.text for token in sentence.tokens if token.is_word]
        for index, word in enumerate(words):
            readings = known.get(word)
            if readings is None:
                if _is_sensitive(word):
                    before, after = words[index - 1] if index else "", "".join(words[index + 1 : index + 2])
                    readings = memory.read(word, _setting(word, before, after))
                else:
                    readings = known[word] = memory.read(word, "")
            result.append(readings)
        if document.text.find("/", sentence.tokens[0].start, sentence.tokens[-1].end) >= 0:
            for index in _after_slashes(sentence):
                result[index - len(words)] = memory.after_slash(result[index - len(words)])
    return result


def _after_slashes(sentence: Sentence) -> list[int]:
    """Find the words that a slash joins to the word before, as in `and/or` and `$5/month`."""
    tokens = sentence.tokens
    places = [place for place, token in enumerate(tokens) if token.is_word]
    return [
        index
        for index, (before, place) in enumerate(pairwise(places), 1)
        if place == before + 2
        and tokens[before + 1].text == "/"
        and tokens[before].end + 1 == tokens[place].start
    ]


@cache
def _is_sensitive(word: str) -> bool:
    lower = word.lower()
    return lower in UNITS or lower in numbers.SCALES or _SENSITIVE.fullmatch(word) is not None


def _setting(word: str, before: str, after: str) -> str:
    """Classify a word by its neighbours, as `day` for the `5` of `May 5`. The class decides its readings."""
    lower = word.lower()
    if _MONEY.fullmatch(word):
        return "amount" if after.lower() in numbers.SCALES else ""
    if lower in numbers.SCALES:
        return money[1] if (money := _MONEY.fullmatch(before)) else ""
    if word.isdigit():
        return "day" if {before.lower().rstrip("."), after.lower().rstrip(".")} & MONTHS else ""
    if lower in UNITS and before[-1:].isdigit():
        return "unit"
    if numbers.is_roman(word.upper()):
        if before.lower() in _NUMBERED or not (before or after):
            return "numeral"
        if word == "I":  # `Charles I`, where nothing shows it to be the pronoun
            return "numeral too" if before.istitle() and not after[:1].islower() else ""
        if len(word) > 1 or word in "VX":
            return "numeral" if set(lower) <= set("ivx") and len(word) > 1 else "numeral too"
    if word[:2].isupper() and len(word) > 1 and not (_shouts(before) or _shouts(after)):
        return "acronym"
    return "capitals" if word[:2].isupper() and len(word) > 1 else ""


def _shouts(word: str) -> bool:
    return len(word) > 1 and word.isupper()


class Memory:
    """The readings found so far with one lexicon, whose `entries` are in ARPAbet by folded spelling."""

    def __init__(self, entries: Mapping[str, Sequence[Phones]]) -> None:
        """Take the user's entries in ARPAbet, with any digits of stress."""
        self._marked = entries
        self.pronouncer = Pronouncer({word: list(map(without_digits, own)) for word, own in entries.items()})
        self.by_word: dict[str, Readings] = {}
        self.by_setting: dict[tuple[str, str], Readings] = {}
        self.shared: dict[Readings, Readings] = {}

    def read(self, printed: str, setting: str) -> Readings:
        if setting == "" and printed[:2].isupper() and re.fullmatch(r"[A-Z][A-Z0-9&'’-]+s?", printed):
            setting = "capitals"
        word = fold(printed)
        if setting in ("acronym", "capitals") and re.fullmatch("[A-Z]{2,}s", printed):
            word = f"{word[:-1]}'s"
        readings = self.by_setting.get((word, setting))
        if readings is None:
            found = distinct(self.pronouncer.own(word) or self._in_setting(word, setting))
            readings = tuple(map(self._with_own_stress, found) if self._marked else found)
            readings = self.by_setting[word, setting] = self.shared.setdefault(readings, readings)
        return readings

    def after_slash(self, readings: Readings) -> Readings:
        """Add the readings in which the slash before a word is said too."""
        said = [self.pronouncer.plain(word)[0] for word in ("slash", "per", "over", "or", "a")]
        more = tuple(distinct([*readings[:3], *in_sequence([said, readings[:1]])]))
        return self.shared.setdefault(more, more)

    def _with_own_stress(self, reading: Pronunciation) -> Pronunciation:
        """Give a word of the user's, with or without an ending, the stress that they marked."""
        spoken, [phones, *further] = reading.spoken, reading.phones
        for stem in () if further else (spoken, spoken[:-1], spoken[:-2], spoken[:-3]):
            for marked in self._marked.get(stem, ()):
                if marked != without_digits(marked) == phones[: len(marked)]:
                    said = (*marked, *phones[len(marked) :])
                    return reading._replace(
                        stress=tuple(int(p[-1]) if p[-1].isdigit() else None for p in said)
                    )
        return reading

    def _in_setting(self, word: str, setting: str) -> list[Pronunciation]:
        pronouncer = self.pronouncer
        if not setting:
            return pronouncer.read(word)
        if setting == "amount":
            return pronouncer.phrases(numbers.amounts(re.sub("^[^0-9.]+", "", word)))
        if setting in numbers.CURRENCIES:  # `$5 million` is `five million dollars`
            plural, singular, _ = numbers.CURRENCIES[setting]
            return pronouncer.phrases([f"{word} {plural}", f"{word} {singular}", word])
        if setting == "day" and word.isascii():
            nth = numbers.ordinals(int(word))[0]
            return pronouncer.phrases(
                [nth, numbers.amounts(word)[0], f"the {nth}", f"{nth} of", f"the {nth} of"]
            )
        if setting == "unit":
            letters = in_sequence([pronouncer.spelt(letter) for letter in word if letter.isalpha()])
            return pronouncer.phrases(UNITS[word])[:5] + letters + pronouncer.read(word)
        if setting.startswith("numeral"):
            numerals = pronouncer.phrases(numbers.read_roman(word.upper()))[:4]
            usual = pronouncer.read(word, capitals=True)
            return numerals + usual if setting == "numeral" else usual + numerals
        # Amid other capitals, a dictionary word is only a word.
        return pronouncer.read(
            word, setting == "acronym" or (setting == "capitals" and not pronouncer.look_up(word))
        )
