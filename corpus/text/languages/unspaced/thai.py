"""Thai words, syllables and sounds from PyThaiNLP."""

import os
import re
from functools import cache, lru_cache
from typing import Any

from corpus.support.extras import require
from corpus.text.ipa import is_nucleus, split_phones

# An onset, a vowel with any glide, one coda and a tone: what one syllable may be.
_SYLLABLE = re.compile(r"((?:t͡ɕ|[^\W\daeiouɯɤɛɔ])ʰ?[rlw]?[aeiouɯɤɛɔ]ː?(?:a̯)?)([^˥˦˧˨˩]̚?)?([˥˦˧˨˩]+)")
_LONGEST_SYLLABLE = 8  # letters
_UNRELEASED = {"s": "t̚", "f": "p̚", "l": "n"}


@cache
def _library() -> Any:
    require("languages")
    os.environ.setdefault("PYTHAINLP_READ_ONLY", "1")  # or it makes a folder in the user's home
    import pythainlp.tokenize
    import pythainlp.transliterate

    return pythainlp


def cut(text: str) -> list[str]:
    return list(_library().tokenize.word_tokenize(text, engine="newmm-safe"))


def read(word: str) -> list[list[str]]:
    parts = _library().tokenize.syllable_tokenize(word, engine="dict")
    # The mark `์` silences its letter.
    syllables = [each for part in parts for each in _syllables(re.sub(".[ิุ]?์", "", part))]
    return [[phone for syllable in syllables for phone in syllable]] if any(syllables) else []


@lru_cache(maxsize=1 << 14)
def _syllables(letters: str) -> list[list[str]]:
    """Read letters as the fewest syllables. A consonant that is left over has an `a` that is not written."""
    if not letters:
        return []
    alone = _syllable(letters[0] + "ะ")
    ways = [[alone, *_syllables(letters[1:])]]
    for size in range(2, min(len(letters), _LONGEST_SYLLABLE) + 1):
        if first := _syllable(letters[:size]):
            ways.append([first, *_syllables(letters[size:])])
    return min(ways, key=lambda way: (way.count([]), len(way)))


def _syllable(letters: str) -> list[str]:
    from pythainlp.transliterate import transliterate_wiktionary

    match = _SYLLABLE.fullmatch(transliterate_wiktionary(letters, mode="ipa"))
    if match is None or re.search("[ก-๛]", match[0]) or re.match("ʔ[rl]|[^kʰ]w", match[0]):
        return []
    phones = split_phones(match[1].removeprefix("ʔ"))
    if not is_nucleus(phones[-1]):
        phones[-2:] = [phones[-2] + phones[-1]]
    phones[-1] += match[3]
    return [*phones, _UNRELEASED.get(match[2], match[2])] if match[2] not in (None, "ʔ") else phones
