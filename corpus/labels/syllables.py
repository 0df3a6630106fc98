"""How many syllables a word has."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from corpus.labels.recipe import SyllableSource
from corpus.labels.words import base_language
from corpus.text.document import Document, Sentence, Token

_ARPABET_NUCLEUS = re.compile(
    r"(A[AEHOWXY]|AXR|AX-H|E[HLMNRY]|ENG|I[HXY]|O[WY]|U[HWX])[012]?(_[BIES])?", re.I
)
_IPA_NUCLEUS = re.compile("[aeiouæɐɑɒɔəɚɛɜɝɨɪʉʊʌ\u0329]")
_NOT_SPEECH = {"sil", "noise", "oov", "unk", "<unk>", "<eps>", "pau", "epi"}
# A run of vowel letters, or one character of a script that writes a syllable with each.
_WRITTEN_NUCLEUS = re.compile("[aeiouyæøœıаеиоуыэюяієαεηιουω]+|[ぁ-ヺ一-鿿\u1161-\u1175]")


def count_vowels(phones: Iterable[str]) -> int:
    """The syllables of an English pronunciation in ARPAbet or IPA."""
    return sum(map(_is_nucleus, phones))


@lru_cache(maxsize=1 << 18)
def count_syllables(word: str, language: str, source: SyllableSource) -> int:
    """For a word without aligned phones: by its pronunciation in English, otherwise by hyphenation."""
    if source == SyllableSource.PHONES and base_language(language) == "en" and (count := _pronounced(word)):
        return count
    hyphenator = _hyphenator(language)
    parts = re.findall(r"[^\s\-‐–]+", word)
    if hyphenator is None:
        counts = [len(_WRITTEN_NUCLEUS.findall(unicodedata.normalize("NFD", part))) for part in parts]
    else:
        counts = [len(hyphenator.positions(part)) + 1 for part in parts]
    return max(sum(counts), 1)


@cache
def _is_nucleus(phone: str) -> bool:
    if _ARPABET_NUCLEUS.fullmatch(phone):
        return True
    return phone.partition("_")[0] not in _NOT_SPEECH and bool(_IPA_NUCLEUS.search(phone))


def _pronounced(word: str) -> int:
    from corpus.text.lexicon import Lexicon, pronounce

    tokens = tuple(Token(part[0], *part.span(), is_word=True) for part in re.finditer(r"\S+", word))
    readings = pronounce(Document(word, (Sentence(tokens),)), Lexicon())
    return sum(count_vowels(phones) for choices in readings if choices for phones in choices[0].phones)


@cache
def _hyphenator(language: str) -> Any:
    import pyphen

    known = pyphen.language_fallback("en_US" if language == "en" else language)
    return None if known is None else pyphen.Pyphen(lang=known)
