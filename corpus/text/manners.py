"""The manner of articulation of a phone, which says what its edges look like in the signal."""

import unicodedata
from collections.abc import Collection, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import chain

from corpus.text.phones import bare_phone, find_vowels


class Manner(IntEnum):
    """The sonorants come first. `UNKNOWN` is also the manner of a word that has no phones."""

    VOWEL = 0
    APPROXIMANT = 1
    NASAL = 2
    FRICATIVE = 3  # other than a sibilant
    SIBILANT = 4
    AFFRICATE = 5
    STOP = 6
    UNKNOWN = 7


_ARPABET = {
    name: manner
    for manner, names in {
        Manner.APPROXIMANT: "L R W Y DX",
        Manner.NASAL: "M N NG NX",
        Manner.FRICATIVE: "F V TH DH HH HV",
        Manner.SIBILANT: "S Z SH ZH",
        Manner.AFFRICATE: "CH JH",
        Manner.STOP: "P T K B D G Q PCL TCL KCL BCL DCL GCL",
    }.items()
    for name in names.split()
}
_IPA = {
    letter: manner
    for manner, letters in {
        Manner.APPROXIMANT: "lɫɭʎʟrɾɽɹɻʀɺjwɥɰʋⱱʙyiuɪʊ",
        Manner.NASAL: "mɱnɳɲŋɴ",
        Manner.FRICATIVE: "ɸβfvθðʝxɣχʁħʕhɦɬɮʍʜ",
        Manner.SIBILANT: "szʃʒʂʐɕʑɧ",
        Manner.AFFRICATE: "ʦʣʧʤʨʥ",
        Manner.STOP: "pbtdʈɖcɟkgɡqɢʔʡɓɗʄɠʛʘǀǃǂǁ",
    }.items()
    for letter in letters
} | {"ç": Manner.FRICATIVE}


def find_manners(pronunciations: Collection[Sequence[str]]) -> dict[str, Manner]:
    """Return the manner of each symbol, in ARPAbet or the IPA, given the phones of one recording's words."""
    vowels = find_vowels(pronunciations)
    symbols = set(chain.from_iterable(pronunciations))
    return {symbol: Manner.VOWEL if symbol in vowels else _consonant(symbol) for symbol in symbols}


@lru_cache(maxsize=4096)
def _consonant(symbol: str) -> Manner:
    name = bare_phone(symbol)
    if name.isascii() and name.upper() in _ARPABET:
        return _ARPABET[name.upper()]
    letters = unicodedata.normalize("NFD", name) if "ç" not in name else name
    parts = [_IPA[letter] for letter in letters if letter in _IPA]
    if parts[:1] == [Manner.STOP] and parts[-1] in (Manner.SIBILANT, Manner.FRICATIVE):
        return Manner.AFFRICATE
    return parts[0] if parts else Manner.UNKNOWN
