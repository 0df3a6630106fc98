"""How many syllables a word has. A count of 0 means that it has none, or that they cannot be counted."""

import re
from collections.abc import Container, Sequence
from functools import cache, lru_cache
from typing import Any

from corpus.records.document import Document, Sentence, Token
from corpus.text.forms import base_language
from corpus.text.languages.spelling import scripts_of, spelt_syllables
from corpus.text.phones import bare_phone, find_vowels

MOST_SYLLABLES = 255  # a word's count is stored in a byte

# Transcriptions often leave these unmarked. Each pattern finds a further nucleus in a word's outline:
# `V` for a vowel, `r`, `l` and `n` for those kinds of consonant, `j` for a glide and `C` for any other.
_UNMARKED_NUCLEI = {
    **dict.fromkeys(("cs", "sk"), re.compile("(?<=[Cn])[rl](?![Vj])|(?<=C)n$")),
    **dict.fromkeys(("bs", "cnr", "hr", "mk", "sh", "sr"), re.compile("(?<![Vj])r(?![Vj])")),
    "de": re.compile("(?<=C)[ln](?![Vj])"),
}
_OUTLINES = dict.fromkeys("rɾʁʀR", "r") | dict.fromkeys("mnŋN", "n") | {"l": "l", "j": "j"}
# German sets may write a diphthong as two phones: `a ɪ`, and the `eː ɐ` of `der`.
_GERMAN_OFFGLIDE = re.compile(r"(?:^| )(?:[^ ][ː:]? [ɐ6]|a [ɪʊIU]|[ɔO] [ɪʏIY])(?= |$)")
_NOT_ENGLISH = re.compile("[yøœɶʏɘɞɤɯɵ]")


def count_vowels(phones: Sequence[str], language: str = "en", vowels: Container[str] | None = None) -> int:
    """Count the nuclei of a pronunciation. `vowels` is what `find_vowels` gives for its whole recording."""
    return len(find_nuclei(phones, language, find_vowels([phones]) if vowels is None else vowels))


def find_nuclei(phones: Sequence[str], language: str, vowels: Container[str]) -> list[int]:
    """List the indexes of the phones that are the nuclei of a word's syllables."""
    nuclei = [index for index, phone in enumerate(phones) if phone in vowels]
    if language == "en":
        # A vowel that English lacks shows an unusual transcription, so the dictionary counts instead.
        return [] if any(_is_foreign(phones[index]) for index in nuclei) else nuclei
    if language == "de":
        spaced = " ".join(
            re.sub('[ ˈˌ"%]', "", bare_phone(phone)) if phone in vowels else "" for phone in phones
        )
        offglides = {spaced.count(" ", 0, found.end()) for found in _GERMAN_OFFGLIDE.finditer(spaced)}
        nuclei = [index for index in nuclei if index not in offglides]
    if unmarked := _UNMARKED_NUCLEI.get(language):
        outline = "".join("V" if each in vowels else _OUTLINES.get(bare_phone(each), "C") for each in phones)
        nuclei += [found.start() for found in unmarked.finditer(outline)]
    return sorted(nuclei)


@lru_cache(maxsize=1 << 18)
def count_syllables(word: str, language: str, source: str = "phones") -> int:
    """Count a word that has no phones: by the dictionary in English, and otherwise by its spelling.

    With the `source` "pyphen", the word's hyphenation counts instead.
    """
    base, scripts = base_language(language), scripts_of(word)
    if base == "en" and (not scripts or "LATIN" in scripts):
        return (source == "phones" and _pronounced(word)) or max(_hyphenated(word, language), 1)
    if source == "pyphen" and base != "en" and not re.search(r"\d", word):
        return _hyphenated(word, language) or spelt_syllables(word, base)
    return spelt_syllables(word, base)


@lru_cache(maxsize=4096)
def _is_foreign(phone: str) -> bool:
    return bool(_NOT_ENGLISH.match(phone))


def _pronounced(word: str) -> int:
    from corpus.text.languages.english.dictionary import VOWELS
    from corpus.text.lexicon import Lexicon, pronounce

    tokens = tuple(Token(part[0], *part.span(), is_word=True) for part in re.finditer(r"\S+", word))
    readings = pronounce(Document(word, (Sentence(tokens),)), Lexicon())
    return sum(phone in VOWELS for each in readings if each for phones in each[0].phones for phone in phones)


def _hyphenated(word: str, language: str) -> int:
    hyphenator = _hyphenator(language)
    parts = re.findall(r"[^\s\-‐–]+", word) if hyphenator else []
    return sum(len(hyphenator.positions(part)) + 1 for part in parts)


@cache
def _hyphenator(language: str) -> Any:
    import pyphen

    known = pyphen.language_fallback("en_US" if language == "en" else language)
    return None if known is None else pyphen.Pyphen(lang=known)
