"""Divide a word's phones into syllables."""

import re
from collections.abc import Container, Sequence
from itertools import pairwise

from corpus.text.languages.english.onsets import onset_length
from corpus.text.phones import bare_phone

_ARPABET_STRESS = re.compile(r"(?i)[AEIOU][A-Z]([012])")
_IPA_STRESS = {"ˈ": 1, "ˌ": 2}
# A stop or fricative before a liquid or glide opens a syllable in most languages, but `tl` and `dl` do not.
_RISING = re.compile(r"(?![td]\S* l)[pbtdkgɡfvθ]\S* [lrɹɾʁʀjw]\S*")


def syllable_numbers(phones: Sequence[str], vowels: Container[str], language: str) -> list[int]:
    """Give each phone the number of its syllable, from 1. Each vowel is the nucleus of one.

    Of the consonants between two vowels, the second syllable takes as many as can open a syllable.
    """
    nuclei = [index for index, phone in enumerate(phones) if phone in vowels]
    names = [bare_phone(phone) for phone in phones]
    starts = [after - _onset(names[before + 1 : after], language) for before, after in pairwise(nuclei)]
    return [1 + sum(start <= index for start in starts) for index in range(len(phones))]


def marked_stress(phones: Sequence[str]) -> int | None:
    """Return the stress that a syllable's symbols show, as ARPAbet's `AH0` and IPA's `ˈa` do, if any."""
    for name in map(bare_phone, phones):
        if digit := _ARPABET_STRESS.fullmatch(name):
            return int(digit[1])
        if name[:1] in _IPA_STRESS:
            return _IPA_STRESS[name[0]]
    return None


def _onset(consonants: list[str], language: str) -> int:
    """Count the consonants, from the end, that open the next syllable."""
    if not consonants or consonants[-1] in ("NG", "ng", "ŋ"):
        return 0
    if marked := [index for index, name in enumerate(consonants) if name[:1] in _IPA_STRESS]:
        return len(consonants) - marked[-1]
    if language == "en":
        return onset_length(consonants)
    return 2 if _RISING.fullmatch(" ".join(consonants[-2:])) else 1
