"""A language's phones, and the acoustic model's phones that stand in for them."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from corpus.records.document import Pronunciation
from corpus.text.ipa import STRESS_MARKS, Consonant, Manner, Place, Sound, Vowel, features, is_nucleus, to_ipa

Phones = tuple[str, ...]

# What these are in MFA's dictionaries of English.
_ENGLISH_ALLOPHONES = {
    "ʔ": ("T",),
    "ç": ("HH",),
    "ɲ": ("N",),
    "d̪": ("DH",),
    "t̪": ("TH",),
    "ɜː": ("ER",),
    "ɒ": ("AA",),
}


@dataclass(frozen=True)
class PhoneSet:
    """The notation in which a language's phones are stored: `arpabet` or `ipa`."""

    name: str

    def written(self, phones: Sequence[str]) -> Phones:
        """Write a word's phones, which are in either notation, in this one. Their stress is kept."""
        if not phones or (to_ipa(phones[0]) is not None) == (self.name == "arpabet"):
            return tuple(phones)
        if self.name == "ipa":
            return tuple({"1": "ˈ", "2": "ˌ"}.get(each[-1], "") + (to_ipa(each) or each) for each in phones)
        plain, stress = without_stress(phones)
        return tuple(
            each + str(level) * (level is not None and each[0] in "AEIOU")
            for phone, level in zip(plain, stress or [None] * len(plain), strict=True)
            for each in _ENGLISH_ALLOPHONES.get(phone) or stand_ins(phone)
        )


ARPABET, IPA = PhoneSet("arpabet"), PhoneSet("ipa")


def without_stress(phones: Sequence[str]) -> tuple[Phones, tuple[int | None, ...]]:
    """Part a word's IPA phones from their stress, which is empty if no phone is marked.

    A mark belongs to the next nucleus, so it may stand before the syllable or before its vowel.
    """
    stress: list[int | None] = []
    waiting = 0
    for phone in phones:
        waiting = STRESS_MARKS.get(phone[0], waiting)
        stress.append(waiting if is_nucleus(phone) else None)
        waiting = 0 if is_nucleus(phone) else waiting
    return tuple(phone.lstrip("ˈˌ") for phone in phones), tuple(stress) if any(stress) else ()


def pronunciation(spoken: str, words: Sequence[Sequence[str]]) -> Pronunciation:
    """Make a pronunciation from the IPA phones, with any stress marks, of each of its spoken words."""
    parted = [without_stress(word) for word in words]
    # Beside a stressed word, as in a number, a word with no mark is unstressed.
    stress = [
        level
        for phones, levels in parted
        for level in levels or [0 if is_nucleus(phone) else None for phone in phones]
    ]
    plain = tuple(phones for phones, _ in parted)
    return Pronunciation(spoken, plain, stress=tuple(stress) if any(stress) else ())


# Where each English vowel lies as Americans say it, which is not always where its usual letter does.
_VOWELS = {
    "IY": Vowel(0, 0, False),
    "IH": Vowel(1.2, 0.5, False),
    "EY": Vowel(2, 0, False),
    "EH": Vowel(4, 0.2, False),
    "AE": Vowel(5.2, 0.1, False),
    "AH": Vowel(3.9, 1.5, False),
    "AA": Vowel(6, 1.5, False),
    "AO": Vowel(4.2, 2, True),
    "OW": Vowel(2.4, 2, True),
    "UH": Vowel(1.6, 1.4, True),
    "UW": Vowel(0, 1.5, True),
    "ER": Vowel(3, 1, False, rhotic=True),
}
_GLIDING = {
    **{(first, glide): "AY" for first in ("AA", "AE", "AH") for glide in ("IY", "IH", "EY", "Y")},
    **{(first, glide): "AW" for first in ("AA", "AE") for glide in ("UW", "UH", "OW", "W")},
    **{(first, glide): "OY" for first in ("AO", "OW") for glide in ("IY", "IH", "EY", "Y")},
    **{(first, glide): "EY" for first in ("EY", "EH") for glide in ("IY", "IH", "Y")},
    **{(first, glide): "OW" for first in ("OW", "AO", "AH") for glide in ("UW", "UH", "W")},
    **{(stop, "SH"): "CH" for stop in ("T", "CH")},
    **{(stop, "ZH"): "JH" for stop in ("D", "JH")},
}
# A syllabic fricative, as in Hani or Wu Chinese, is mostly a close vowel.
_SYLLABIC = {"R": "ER", "V": "UH", "Z": "IH", "ZH": "ER"}
# For each manner, the voiceless and the voiced stand-in at each `Place`, from the lips to the glottis.
_CONSONANTS = {
    Manner.STOP: "P/B P/B T/D T/D T/D T/D CH/JH K/G K/G K/G HH/HH HH/HH",
    Manner.CLICK: "P/B P/B T/D K/G K/G K/G T/D T/D K/G K/G K/G K/G",
    Manner.NASAL: "M/M M/M N/N N/N N/N N/N N/N N/N NG/NG NG/NG NG/NG NG/NG",
    Manner.TRILL: "P/B P/B R/R R/R R/R R/R R/R R/R HH/R HH/R HH/HH HH/HH",
    Manner.TAP: "V/V V/V T/D T/D T/D T/D T/D T/D K/G K/G HH/HH HH/HH",
    Manner.FRICATIVE: "F/V F/V TH/DH S/Z SH/ZH SH/ZH SH/ZH SH/Y HH/G HH/R HH/AA HH/HH",
    Manner.LATERAL_FRICATIVE: "SH/ZH SH/ZH TH/DH SH/ZH SH/ZH SH/ZH SH/ZH SH/ZH HH/L HH/L HH/L HH/L",
    Manner.APPROXIMANT: "F/V F/V TH/DH SH/R SH/R SH/R HH/Y HH/Y HH/W HH/R HH/AA HH/HH",
    Manner.LATERAL: "L/L L/L L/L L/L L/L L/L L/L L/L L/L L/L L/L L/L",
}


@lru_cache(maxsize=8192)
def stand_ins(phone: str) -> Phones:
    """Return the English phones that are listened for in place of a phone, or none if it is unknown."""
    if to_ipa(phone):
        return (phone,)
    sounds = list(features(phone))
    # A stop that is closed in two places, such as k͡p, has one closure and one release.
    if len(sounds) == 2 and all(isinstance(each, Consonant) for each in sounds):
        manners = {each.manner for each in sounds if isinstance(each, Consonant)}
        if len(manners) == 1 or Manner.CLICK in manners:
            del sounds[0]
    found: list[str] = []
    for symbol, _ in groupby(map(_stand_in, sounds)):
        if found and (joined := _GLIDING.get((found[-1], symbol))):
            found[-1] = joined
        else:
            found.append(symbol)
    return _with_marks(found, unicodedata.normalize("NFD", phone)) if found else ()


def _with_marks(found: list[str], letters: str) -> Phones:
    """Adjust a phone's stand-ins where a diacritic or a second articulation changes how it sounds."""
    if len(found) == 1 and "\u0329" in letters and found[0] in _SYLLABIC:
        return (_SYLLABIC[found[0]],)
    if len(found) == 1 and {"\u0325", "\u030a"} & set(letters):
        # Without voice, a vowel is an [h], and a sonorant opens with one.
        if found[0] in _VOWELS:
            return ("HH",)
        if found[0] in ("M", "N", "NG", "L"):
            return ("HH", *found)
    if "ʷ" in letters and found[-1] != "W":
        return (*found, "W")
    return ("N", "Y") if found == ["N"] and "ɲ" in letters else tuple(found)


def _stand_in(sound: Sound) -> str:
    if isinstance(sound, Vowel):
        if sound.rounded and sound.backness < 0.5 and 1.5 < sound.height < 5:
            return "ER"  # like ø and œ, it has a low third formant
        return min(_VOWELS, key=lambda name: _distance(sound, _VOWELS[name]))
    if sound.rounded and sound.place is Place.VELAR:
        return "W"
    return _CONSONANTS[sound.manner].split()[sound.place].split("/")[sound.voiced]


def _distance(a: Vowel, b: Vowel) -> float:
    """Compare two vowels as they sound. Rounding lowers the second formant, as backing does."""
    depth = a.backness - b.backness + 0.55 * (a.rounded - b.rounded)
    return (a.height - b.height) ** 2 + (2 * depth) ** 2 + 100 * (a.rhotic != b.rhotic)
