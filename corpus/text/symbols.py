"""What a phone's symbol says in any of the usual notations: its sound in IPA, and the stress marked on it."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from corpus.text.ipa import to_ipa
from corpus.text.phones import Notation, bare_phone, find_notation


def _table(pairs: str) -> dict[str, str]:
    return dict(zip(pairs.split()[::2], pairs.split()[1::2], strict=True))


# The symbols that TIMIT and Buckeye add to ARPAbet.
_FURTHER = _table(
    """
    AX ə  AXR ɚ  AX-H ə̥  IX ɨ  UX ʉ  EL l̩  EM m̩  EN n̩  ENG ŋ̍  WH ʍ  DX ɾ  NX ɾ̃  HV ɦ  Q ʔ  TQ ʔ
    BCL b̚  DCL d̚  GCL ɡ̚  KCL k̚  PCL p̚  TCL t̚
    """
)
_SAMPA = _table(
    r"""
    A ɑ  B β  C ç  D ð  E ɛ  F ɱ  G ɣ  H ɥ  I ɪ  J ɲ  K ɬ  L ʎ  M ɯ  N ŋ  O ɔ  P ʋ  Q ɒ  R ʁ  S ʃ  T θ  U ʊ
    V ʌ  W ʍ  X χ  Y ʏ  Z ʒ  @ ə  { æ  } ʉ  & ɶ  1 ɨ  2 ø  3 ɜ  4 ɾ  5 ɫ  6 ɐ  7 ɤ  8 ɵ  9 œ  ? ʔ  : ː
    r\ ɹ  h\ ɦ  j\ ʝ  J\ ɟ  s\ ɕ  z\ ʑ  R\ ʀ  P\ r̝  Q\ r̝̊  @` ɚ  3` ɝ  t` ʈ  d` ɖ  n` ɳ  s` ʂ  z` ʐ  l` ɭ
    _h ʰ  _j ʲ  ' ʲ  _w ʷ
    """
) | {"~": "\u0303", "=": "\u0329", "_=": "\u0329", "_^": "\u032f", "_0": "\u0325", "_d": "\u032a", "_": ""}
_SAMPA_SIGN = re.compile("|".join(map(re.escape, sorted(_SAMPA, key=len, reverse=True))))
_TONED = re.compile(r"[A-Za-z]+[1-5]")
_DIGIT = re.compile(r"(?i)[AEIOU][A-Z]{1,2}([012])")
_MARKS = {"ˈ": 1, "ˌ": 2, '"': 1, "'": 1, "%": 2}


class Writing(NamedTuple):
    """How one recording writes its phones. `notation` is None if their sounds cannot be told from it."""

    notation: Notation | None
    has_schwa: bool
    has_marks: bool


def find_writing(symbols: Collection[str]) -> Writing:
    names = set(filter(None, map(bare_phone, symbols)))
    notation: Notation | None = find_notation(symbols)
    if notation is not Notation.ARPABET and (
        notation is Notation.CAPITALS or any(map(_TONED.fullmatch, names))
    ):
        notation = None  # pinyin, or a set of someone's own
    elif notation is Notation.SAMPA and all(name.isalpha() and name.islower() for name in names):
        notation = Notation.IPA if all(len(name) == 1 for name in names) else None
    return Writing(notation, not names.isdisjoint(("AX", "ax")), any(map(has_mark, names)))


@lru_cache(maxsize=1 << 14)
def in_ipa(symbol: str, writing: Writing, stress: int | None = None) -> str | None:
    """Write a phone in IPA, without a mark of stress. Silence, noise and unknown symbols have none.

    ARPAbet without `AX` writes both schwa and the vowel of "strut" as `AH`, so the stress tells them apart.
    """
    # SAMPA's affricate only looks like a `t` with one of Kaldi's suffixes.
    name = symbol if symbol.endswith("t_S") and writing.notation is Notation.SAMPA else bare_phone(symbol)
    name = name.lstrip("".join(_MARKS))
    if not name or writing.notation is None:
        return None
    if writing.notation is Notation.ARPABET:
        name = name.upper().rstrip("012")
        return _FURTHER.get(name) or to_ipa(f"{name}0" if stress == 0 and not writing.has_schwa else name)
    if writing.notation is Notation.SAMPA:
        name = _SAMPA_SIGN.sub(lambda sign: _SAMPA[sign[0]], name)
    return plain_ipa(name)


def plain_ipa(text: str) -> str:
    """Spell each sound in one way, however it was typed: composed, with IPA's own `ɡ`, and without ties."""
    return unicodedata.normalize("NFC", re.sub("[\u035c\u0361]", "", text).replace("g", "ɡ"))


def has_mark(name: str) -> bool:
    """Tell whether a symbol opens with a mark of stress, as IPA's `ˈa` and SAMPA's `"a` do."""
    return name[:1] in _MARKS


@lru_cache(maxsize=4096)
def marked_stress(symbol: str) -> int | None:
    """Return the stress that a symbol shows, as ARPAbet's `AH0` and IPA's `ˈa` do, if any."""
    name = bare_phone(symbol)
    return int(digit[1]) if (digit := _DIGIT.fullmatch(name)) else _MARKS.get(name[:1])
