"""The broad manner of articulation of a phone, which says what its edges look like in the signal."""

from collections.abc import Collection
from enum import IntEnum
from functools import lru_cache

from corpus.text.ipa import Consonant, Manner, Place, Vowel, features, is_nucleus
from corpus.text.symbols import find_writing, in_ipa


class BroadManner(IntEnum):
    """The sonorants come first. `UNKNOWN` is also the manner of a word that has no phones."""

    VOWEL = 0
    APPROXIMANT = 1
    NASAL = 2
    FRICATIVE = 3  # other than a sibilant
    SIBILANT = 4
    AFFRICATE = 5
    STOP = 6
    UNKNOWN = 7


_BROAD = {
    Manner.STOP: BroadManner.STOP,
    Manner.CLICK: BroadManner.STOP,
    Manner.NASAL: BroadManner.NASAL,
    Manner.FRICATIVE: BroadManner.FRICATIVE,
    Manner.LATERAL_FRICATIVE: BroadManner.FRICATIVE,
}


def find_ipa(symbols: Collection[str]) -> dict[str, str]:
    """Write each of one recording's symbols in IPA, or as nothing if its sound cannot be told."""
    writing = find_writing(symbols)
    return {symbol: in_ipa(symbol, writing) or "" for symbol in symbols}


@lru_cache(maxsize=4096)
def broad_manner(ipa: str) -> BroadManner:
    if not (sounds := features(ipa)):
        return BroadManner.UNKNOWN
    if is_nucleus(ipa) and any(isinstance(sound, Vowel) for sound in sounds):
        return BroadManner.VOWEL
    first, last = _broad(sounds[0]), _broad(sounds[-1])
    hisses = last in (BroadManner.FRICATIVE, BroadManner.SIBILANT)
    return BroadManner.AFFRICATE if first == BroadManner.STOP and hisses else first


def _broad(sound: Consonant | Vowel) -> BroadManner:
    if isinstance(sound, Vowel):  # a glide, since it is no nucleus
        return BroadManner.APPROXIMANT
    if sound.manner == Manner.FRICATIVE and Place.ALVEOLAR <= sound.place <= Place.ALVEOLOPALATAL:
        return BroadManner.SIBILANT
    return _BROAD.get(sound.manner, BroadManner.APPROXIMANT)
