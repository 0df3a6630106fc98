"""The International Phonetic Alphabet: its phones, and their features.

A *phone* is written as one or more letters with their diacritics and modifiers, such as `a`, `t͡ʃʰ` or `ãː˥˩`.
"""

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple


class Place(IntEnum):
    BILABIAL, LABIODENTAL, DENTAL, ALVEOLAR, POSTALVEOLAR, RETROFLEX, ALVEOLOPALATAL = range(7)
    PALATAL, VELAR, UVULAR, PHARYNGEAL, GLOTTAL = range(7, 12)


class Manner(IntEnum):
    STOP, CLICK, NASAL, TRILL, TAP, FRICATIVE, LATERAL_FRICATIVE, APPROXIMANT, LATERAL = range(9)


class Consonant(NamedTuple):
    place: Place
    manner: Manner
    voiced: bool
    rounded: bool = False


class Vowel(NamedTuple):
    """`height` runs from 0, close, to 6, open; `backness` from 0, front, to 2, back."""

    height: float
    backness: float
    rounded: bool
    rhotic: bool = False


Sound = Consonant | Vowel

# The chart's rows, with a cell for each `Place`. In a cell, voiceless letters stand before the slash.
_CONSONANTS = {
    Manner.STOP: "pƥ/bɓ ȹ/ȸ / tƭ/dɗ / ʈ/ɖᶑ ȶ/ȡ cƈ/ɟʄ kƙ/ɡgɠ qʠ/ɢʛ ʡ/ ʔ/",
    Manner.CLICK: "ʘ/ / ǀʇ/ ǃǁʗʖ/ / 𝼊/ / ǂ/ ʞ/ / / /",
    Manner.NASAL: "/m /ɱ / /n / /ɳ /ȵ /ɲ /ŋ /ɴ / /",
    Manner.TRILL: "/ʙ / / /r / / / / / /ʀ / /",
    Manner.TAP: "/ /ⱱѵ / /ɾɺ / /ɽ𝼈 / / / / / /",
    Manner.FRICATIVE: "ɸ/β f/v θ/ð s/z ʃʆ/ʒʓɼ ʂ/ʐ ɕ/ʑ ç/ʝ xɧʍ/ɣ χ/ʁ ħʜ/ʕʢ h/ɦ",
    Manner.LATERAL_FRICATIVE: "/ / / ɬ/ɮ / ꞎ/𝼅 / 𝼆/ 𝼄/ / / /",
    Manner.APPROXIMANT: "/ /ʋ / /ɹ / /ɻ / /jɥ /ɰw / / /",
    Manner.LATERAL: "/ / / /lɫ / /ɭ /ȴ /ʎ /ʟ / / /",
}
# A row for each height: front, central and back, with unrounded letters before the slash.
_VOWELS = (
    "i/y ɨɿʅ/ʉʮʯ ɯı/u",
    "ɪɩ/ʏ ᵻ/ᵿ /ʊɷ",
    "e/ø ɘ/ɵ ɤ/o",
    "ᴇ/ əɚǝ/ /",
    "ɛε/œ ɜɝ/ɞʚ ʌ/ɔ",
    "æ/ ɐ/ /",
    "a/ɶ ᴀ/ ɑα/ɒ",
)
_LIGATURES = str.maketrans(
    {"ʦ": "ts", "ʣ": "dz", "ʧ": "tʃ", "ʤ": "dʒ", "ʨ": "tɕ", "ʥ": "dʑ", "ƛ": "tɬ", "ꭧ": "ʈʂ", "ꭦ": "ɖʐ"}
)

STRESS_MARKS = {"ˈ": 1, "ˌ": 2}
_TIES = "\u0361\u035c"
_VOICELESS, _VOICED, _RAISED, _LOWERED = "\u0325\u030a", "\u032c", "\u031d˔", "\u031e˕"
_PRENASAL = "ⁿᵐᵑᶬᶮᶯᶰ"
# Many alphabets have taken letters from IPA, such as ə, ɛ, ɔ, ŋ, ɓ, ɣ, ɨ and ʔ. Few have taken these.
_ONLY_IPA = re.compile("[ːˈˌʰʲˀˠˤ˥-˩\u0361\u032a\u0325\u032fɡɾɹɻʁʃʒʂʐɕʑɑɒɐɜɪʏʌɯɤɟʝʎɭɳʈɦɸ]")

_FROM_ARPABET = dict(
    pair.split("=")
    for pair in """AA=ɑ AE=æ AH=ʌ AH0=ə AO=ɔ AW=aʊ AY=aɪ EH=ɛ ER=ɝ ER0=ɚ EY=eɪ IH=ɪ IY=i OW=oʊ OY=ɔɪ UH=ʊ UW=u
    B=b CH=tʃ D=d DH=ð F=f G=ɡ HH=h JH=dʒ K=k L=l M=m N=n NG=ŋ P=p R=ɹ S=s SH=ʃ T=t TH=θ V=v W=w Y=j Z=z
    ZH=ʒ""".split()
)


def _chart() -> dict[str, Sound]:
    chart: dict[str, Sound] = {}
    for manner, row in _CONSONANTS.items():
        for place, cell in zip(Place, row.split(), strict=True):
            for voiced, letters in enumerate(cell.split("/")):
                chart |= {each: Consonant(place, manner, bool(voiced), each in "wʍɥ") for each in letters}
    for height, row in enumerate(_VOWELS):
        for backness, cell in enumerate(row.split()):
            # The near-close vowels lie inside the chart.
            back = 1 + (backness - 1) * (0.7 if height == 1 else 1)
            for rounded, letters in enumerate(cell.split("/")):
                chart |= {each: Vowel(height, back, bool(rounded), each in "ɚɝ") for each in letters}
    return chart


LETTERS = _chart()


def to_ipa(arpabet: str) -> str | None:
    """Return the IPA for an ARPAbet phone, with or without its stress digit, or None for any other symbol."""
    return _FROM_ARPABET.get(arpabet) or _FROM_ARPABET.get(arpabet.rstrip("012"))


def is_in_ipa(text: str, language: str) -> bool:
    """Tell whether a text is a phonetic transcription: by the subtag `fonipa`, or by letters that show it."""
    words = text[:20_000].split()
    shown = sum(_ONLY_IPA.search(word) is not None for word in words)
    capitals = sum(word[0].isupper() for word in words)
    return language.lower().endswith("-fonipa") or (10 * shown >= len(words) and shown > 3 * capitals)


def is_modifier(character: str) -> bool:
    """Tell whether a character is a diacritic, a modifier letter or a tone mark."""
    return character not in LETTERS and unicodedata.category(character) in ("Mn", "Lm", "Sk", "No")


def _decomposed(text: str) -> str:
    return unicodedata.normalize("NFD", text).replace("c\u0327", "ç")


def split_phones(text: str) -> list[str]:
    """Cut a word that is written in IPA into phones. A stress mark stays at the start of the next one.

    Letters are one phone only where a tie joins them. Whatever is not IPA, such as `.` or `-`, is left out.
    """
    phones: list[str] = []
    opening = ""  # marks that wait for their letter
    letters = _decomposed(text.replace(":", "ː"))
    for index, character in enumerate(letters):
        if character in LETTERS or ord(character) in _LIGATURES:
            if phones and phones[-1][-1] in _TIES:
                phones[-1] += character
            else:
                phones.append(opening + character)
            opening = ""
        elif character in STRESS_MARKS:
            opening = character
        elif is_modifier(character):
            following = LETTERS.get(letters[index + 1 : index + 2])
            if not phones or opening or (character in _PRENASAL and isinstance(following, Consonant)):
                opening += character
            else:
                phones[-1] += character
    return [unicodedata.normalize("NFC", phone) for phone in phones]


@lru_cache(maxsize=8192)
def features(phone: str) -> tuple[Sound, ...]:
    """Return the sounds of a phone: two for an affricate or a diphthong, and none if it is not IPA."""
    sounds: list[Sound] = []
    for character in _decomposed(phone).translate(_LIGATURES):
        if sound := LETTERS.get(character):
            sounds.append(sound)
        elif not (is_modifier(character) or character in ":'’.‿0123456789"):
            return ()
        elif sounds:
            sounds[-1] = _modified(sounds[-1], character)
    if sounds and phone.lstrip("ˈˌ")[0] in _PRENASAL and isinstance(sounds[0], Consonant):
        sounds.insert(0, Consonant(sounds[0].place, Manner.NASAL, voiced=True))
    return tuple(sounds)


def _modified(sound: Sound, mark: str) -> Sound:
    if isinstance(sound, Vowel):
        if mark in _RAISED + _LOWERED:
            return sound._replace(height=sound.height + (-0.7 if mark in _RAISED else 0.7))
        if mark in "\u0308\u033d":  # centralised
            return sound._replace(backness=(sound.backness + 1) / 2)
        return sound._replace(rhotic=True) if mark == "˞" else sound
    if mark in _VOICELESS + _VOICED:
        return sound._replace(voiced=mark in _VOICED)
    if mark in _RAISED and sound.manner in (Manner.TRILL, Manner.APPROXIMANT):  # as in Czech ř
        return sound._replace(manner=Manner.FRICATIVE, place=max(sound.place, Place.POSTALVEOLAR))
    if mark in _LOWERED and sound.manner is Manner.FRICATIVE:
        return sound._replace(manner=Manner.APPROXIMANT)
    return sound


@lru_cache(maxsize=8192)
def is_nucleus(phone: str) -> bool:
    """Tell whether a phone carries a syllable: a vowel not marked as a glide, or a syllabic consonant."""
    letters = _decomposed(phone)
    if re.search("[\u0329\u030d]", letters):
        return True
    syllabic = re.sub(".[\u0300-\u036f]*[\u032f\u0311]", "", letters)
    return any(isinstance(LETTERS.get(character), Vowel) for character in syllabic)
