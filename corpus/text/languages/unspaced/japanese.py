"""Japanese words and their readings in kana from Sudachi, and the sounds of kana."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

from corpus.support.extras import require

_KANA = re.compile("[ぁ-ゖァ-ヺー]+")
_PARTICLES = {"は": "ワ", "へ": "エ"}
# Unicode names a kana by its row and vowel, as in `SI`. These are the syllables that begin otherwise.
_ONSETS = {
    "SI": "ɕ",
    "ZI": "dʑ",
    "DI": "dʑ",
    "TI": "tɕ",
    "TU": "ts",
    "DU": "z",
    "HI": "ç",
    "HU": "ɸ",
    "NI": "ɲ",
}
_ONSETS |= {"WO": "", "WI": "", "WE": ""}
_ROWS = {"Y": "j", "R": "ɾ", "G": "ɡ", "V": "b"}
_LONGEST_INPUT = 4000  # characters; Sudachi refuses more than 49,149 bytes


@cache
def _dictionary() -> Any:
    require("languages")
    from sudachipy import Dictionary

    return Dictionary(dict="small")


@cache
def _sudachi() -> Any:
    return _dictionary().tokenizer()


def _morphemes(text: str) -> list[Any]:
    starts = range(0, len(text), _LONGEST_INPUT)
    return [each for at in starts for each in _sudachi().tokenize(text[at : at + _LONGEST_INPUT])]


def cut(text: str) -> list[str]:
    return [each.surface() for each in _morphemes(text) if each.surface()]


def in_kana(words: Sequence[str]) -> list[str | None]:
    """Give each word of a sentence the kana that it is said as there, or None if they are not known."""
    morphemes = _morphemes("".join(words))
    ends = {end: index for index, end in enumerate(accumulate(len(each.surface()) for each in morphemes), 1)}
    edges = [0, *map(ends.get, accumulate(map(len, words)))]
    return [
        None if first is None or last is None else _said(morphemes[first:last])
        for first, last in pairwise(edges)
    ]


def _said(morphemes: list[Any]) -> str | None:
    kana = "".join(
        (each.part_of_speech()[0] == "助詞" and _PARTICLES.get(each.surface())) or each.reading_form()
        for each in morphemes
    )
    return kana if _KANA.fullmatch(kana) else None


def read(word: str) -> list[list[str]]:
    """Return the ways to say a word. Kana are read as they stand."""
    word = unicodedata.normalize("NFKC", word)
    if _KANA.fullmatch(word):
        return [_phones(word)]
    # A word in kanji may have several readings, as 私 has both ワタクシ and ワタシ.
    ways = [_said(_morphemes(word)), *(each.reading_form() for each in _dictionary().lookup(word))]
    return [_phones(way) for way in dict.fromkeys(ways) if way and _KANA.fullmatch(way)]


def _phones(kana: str) -> list[str]:
    phones: list[str] = []
    doubling = False
    for letter in kana:
        *_, size, name = unicodedata.name(letter).split()
        last = phones[-1] if phones else " "
        onset = _ONSETS.get(name, _ROWS.get(name[:-1], name[:-1].lower()))
        vowel = name[-1].lower().replace("u", "ɯ")
        if letter == "ー" or (size == "LETTER" and not name[:-1] and last + vowel in ("oɯ", vowel * 2)):
            phones[-1:] = [last.rstrip("ː") + "ː"] if phones else []
        elif name == "N":
            phones.append("ɴ")
        elif size == "SMALL" and name == "TU":
            doubling = True
        elif size == "SMALL" and len(phones) > 1 and name[0] != "K":  # it replaces the vowel before it
            phones[-2] += "ʲ" * (onset == "j" and not re.search("[ɕʑçɲ]", phones[-2]))
            phones[-1] = vowel
        else:
            phones += [onset + "ː" * doubling, vowel] if onset else [vowel]
            doubling = False
    return phones
