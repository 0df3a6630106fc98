"""Which phones are vowels, in any of the usual phone sets. Labels and prosody share this classification.

"Vowel" means a phone that is the nucleus of a syllable: a diphthong or a consonant marked as syllabic is one,
and a vowel marked as non-syllabic is not. The sets disagree (`V` is a vowel in SAMPA and a consonant in
ARPAbet), so the set is told from all the phones of a recording.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from enum import Enum, auto
from functools import lru_cache
from itertools import chain

_ARPABET_VOWEL = re.compile(r"(?i)(A[AEHOWXY]|AXR|AX-H|E[HLMNRY]|ENG|I[HXY]|O[WY]|U[HWX])[012]?")
_ARPABET_CONSONANT = re.compile(r"(?i)[BDFGKLMNPQRSTVWYZ]|[CDHJSTWZ]H|NG|[DN]X|HV|[BDGKPT]CL")
_NOT_SPEECH = re.compile(r"(?i)!?sil\w*|sp|spn|nsn|noise|oov|unk|pau|epi|h#|[<\[{+].+[>\]}+]")
_POSITION = re.compile(r"(?<=.)_[BIES]$")  # Kaldi's: at a word's beginning, inside, at its end, or alone

# `y` is a vowel only where it opens the symbol: `ky` and `ny` are consonants.
_IPA_VOWEL = re.compile("^[ˈˌ]?y|[aeiouæøœɐɑɒɔɘəɚɛɜɝɞɤɨɪɯɵɶʉʊʌʏɿʅᵻᵿεı\u0329\u030d]")
_IPA_NON_SYLLABIC = re.compile(".[\u0300-\u036f]*[\u032f\u0311]")
_SAMPA_VOWEL = re.compile(r"""^["%']*[y1236789]|[aeiouAEIUVY@{}&=]|[MOQ](?!\\)""")
# A non-syllabic vowel, or a diacritic such as the `_o` of `r_o`.
_SAMPA_NON_VOWEL = re.compile(r".\\?_\^|_[^=]")
# With a tone's number, pinyin's `v` is ü, and a nasal is a whole syllable.
_TONED_CONSONANT = re.compile("(vn?|m|n|ng)[1-6]")
# Pinyin sets give a syllable with no initial consonant a dummy one, as in `ii i1`.
_ZERO_INITIALS = frozenset("aa ee ii oo uu".split())


class Notation(Enum):
    ARPABET = auto()
    IPA = auto()
    SAMPA = auto()  # and any other ASCII set that writes its vowels with vowel letters
    CAPITALS = auto()  # plain letters, all in upper case


def find_vowels(pronunciations: Collection[Sequence[str]]) -> frozenset[str]:
    """Return the symbols that are vowels, given the phones of each word of one recording."""
    names = {symbol: bare_phone(symbol) for symbol in set(chain.from_iterable(pronunciations))}
    notation = find_notation(names)
    vowels = {symbol for symbol, name in names.items() if _is_vowel(name, notation)}
    letter_y = "Y" if notation is Notation.CAPITALS else "y"
    ys = {symbol for symbol in vowels if names[symbol] == letter_y}
    if ys and _is_glide(ys, vowels - ys, pronunciations):
        vowels -= ys
    untoned = {symbol for symbol in vowels if names[symbol][-1] not in "123456"}
    if untoned != vowels and all(names[symbol] in _ZERO_INITIALS for symbol in untoned):
        vowels -= untoned
    return frozenset(vowels)


def find_notation(symbols: Iterable[str]) -> Notation:
    """Tell the phone set from all the symbols of one recording."""
    names = set(filter(None, map(bare_phone, symbols)))
    if sum(map(_arpabet_vote, names)) > 0:
        return Notation.ARPABET
    joined = "".join(names)
    if not joined.isascii():
        return Notation.IPA
    return Notation.CAPITALS if joined.isupper() and joined.isalnum() else Notation.SAMPA


@lru_cache(maxsize=4096)
def bare_phone(symbol: str) -> str:
    """Return the symbol without Kaldi's position suffix, or nothing if it marks silence or noise."""
    name = _POSITION.sub("", symbol)
    return "" if _NOT_SPEECH.fullmatch(name) else name


@lru_cache(maxsize=4096)
def _arpabet_vote(name: str) -> int:
    """Return 1 for one of ARPAbet's vowels, 0 for a consonant that it has, and -1 for what it lacks."""
    return 1 if _ARPABET_VOWEL.fullmatch(name) else 0 if _ARPABET_CONSONANT.fullmatch(name) else -1


@lru_cache(maxsize=4096)
def _is_vowel(name: str, notation: Notation) -> bool:
    if _ARPABET_VOWEL.fullmatch(name):
        return True
    if notation is Notation.SAMPA:
        return bool(_SAMPA_VOWEL.search(_SAMPA_NON_VOWEL.sub("", name)) or _TONED_CONSONANT.fullmatch(name))
    if notation is Notation.ARPABET and name == "y":
        return False
    letters = unicodedata.normalize("NFD", name.lower() if notation is Notation.CAPITALS else name)
    return bool(_IPA_VOWEL.search(_IPA_NON_SYLLABIC.sub("", letters)) or _TONED_CONSONANT.fullmatch(letters))


def _is_glide(ys: set[str], vowels: set[str], pronunciations: Collection[Sequence[str]]) -> bool:
    """Tell whether `y` is the glide of `yes`, as in pinyin, and not the vowel of French `tu`.

    The glide always stands beside a vowel, and somewhere it opens a syllable by itself.
    """
    opens = False
    for phones in pronunciations:
        for index, phone in enumerate(phones):
            if phone in ys:
                after_vowel = index > 0 and phones[index - 1] in vowels
                before_vowel = index + 1 < len(phones) and phones[index + 1] in vowels
                if not (after_vowel or before_vowel):
                    return False
                opens |= before_vowel and (after_vowel or index == 0)
    return opens
