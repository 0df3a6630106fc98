"""A user's own pronunciations, and the readings of each word of a document."""

import hashlib
import json
import re
import unicodedata
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from corpus.errors import EmphoraError
from corpus.limits import PRONUNCIATION, VARIANTS
from corpus.records.document import Document, Pronunciation, Sentence, Token
from corpus.text.cutoffs import with_cutoffs
from corpus.text.decoding import read_text
from corpus.text.forms import lowercase
from corpus.text.ipa import (
    STRESS_MARKS,
    Consonant,
    Manner,
    Vowel,
    features,
    is_in_ipa,
    is_modifier,
    split_phones,
    to_ipa,
)
from corpus.text.language import ENGLISH, Language
from corpus.text.languages.english import context
from corpus.text.languages.english.readings import fold
from corpus.text.phone_sets import ARPABET, Phones

if TYPE_CHECKING:
    from corpus.text.pronouncing import WordReader

_PHONE_ALIASES = {"AX": "AH", "AXR": "ER", "IX": "IH", "UX": "UW", "DX": "D"}
_COMMENT = re.compile(r"^\s*(?:;;|#(?![0-9])).*|\s#.*")
_PROBABILITY = re.compile(r"[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?")
_SPREADSHEET = re.compile(r"[^\s,;]*[^\s,;0-9]([,;])[^\t]+$")  # a row of a CSV file
_PHONETIC = re.compile(r"[\u0250-\u02af\u02c8\u02d0]|(?<!\S)\S \S(?!\S)")
_HEADING = re.compile(
    r"(?i)(words?|spelling|orthography|graphemes?) (ipa|arpabet|phone(me)?s|pronunciations?|transcription)"
)
_EXAMPLES = "Write lines like `tomato T AH M EY T OW` or `tomate t ɔ m a t`."


@dataclass(frozen=True)
class Lexicon:
    """A user's own pronunciations by lower-case spelling. They replace all other readings of those words.

    Their phones are all ARPAbet or all IPA, with any stress still marked on them.
    """

    entries: dict[str, tuple[Phones, ...]] = field(default_factory=dict, hash=False)
    digest: str | None = None

    @property
    def is_in_ipa(self) -> bool:
        return any(to_ipa(variants[0][0]) is None for variants in islice(self.entries.values(), 1))


class _Line(NamedTuple):
    number: int
    word: str
    probability: float
    symbols: list[str]


def read_lexicon(path: Path) -> Lexicon:
    """Read lines of a word and its phones, as CMUdict, WikiPron and MFA write them."""
    lines = [line for each in enumerate(read_text(path).split("\n"), 1) if (line := _split(*each))]
    if lines and _HEADING.fullmatch(" ".join([lines[0].word, *lines[0].symbols])):
        del lines[0]
    if 2 * sum(_is_reversed(line) for line in lines) > len(lines):
        raise EmphoraError(
            f"{path}: its first column seems to hold the phones; put the words first. {_EXAMPLES}"
        )
    said = [line.symbols for line in lines if line.symbols]
    arpabet = 2 * sum(map(_looks_like_arpabet, said)) >= len(said)
    spaced = any(len(symbols) > 1 and not symbols[0].endswith(",") for symbols in said)
    entries: dict[str, list[Phones]] = {}
    for line in sorted(lines, key=lambda line: -line.probability):
        where = f"{path}, line {line.number}"
        if line.word[0] in ",;" and line.word[1:2].isalpha():
            raise EmphoraError(f"{where}: the first column has no word. {_EXAMPLES}")
        if not line.symbols:
            raise EmphoraError(f"{where}: the word has no phones. {_EXAMPLES}")
        variants = entries.setdefault(line.word, [])
        for phones in [_arpabet(line.symbols, where)] if arpabet else _ipa(line.symbols, spaced, where):
            if phones not in variants:
                variants.append(phones)
            PRONUNCIATION.check(len(phones), f"{where},")
            VARIANTS.check(len(variants), f"{where},")
    if not entries:
        raise EmphoraError(f"{path} holds no pronunciations. {_EXAMPLES}")
    digest = hashlib.sha256(json.dumps(entries, sort_keys=True).encode()).hexdigest()
    return Lexicon({word: tuple(variants) for word, variants in entries.items()}, digest)


def _split(number: int, line: str) -> _Line | None:
    line = _COMMENT.sub("", line).strip()
    if delimiter := _SPREADSHEET.match(line):
        line = line.replace(delimiter[1], "\t")
    word, tab, rest = re.sub(r'"([^"\t]+)"', r"\1", line).partition("\t")
    word, *fields = [word.strip(), *rest.split()] if tab else line.split() or [""]
    # MFA puts the pronunciation's probability, and then those of silence around it, before the phones.
    numbers = next((i for i, each in enumerate(fields) if not _PROBABILITY.fullmatch(each)), len(fields))
    if not word or (len(fields) == numbers + 1 and fields[-1].lower() in ("spn", "sil")):
        return None
    word = lowercase(re.sub(r"(?<=.)\([0-9]+\)$", "", word))
    return _Line(number, word, float(fields[0]) if numbers else 1.0, fields[numbers:])


def _is_reversed(line: _Line) -> bool:
    """Tell whether the first column is written as phones are, and the second as a word is."""
    return (
        len(line.symbols) == 1 and bool(_PHONETIC.search(line.word)) and not _PHONETIC.search(line.symbols[0])
    )


def _looks_like_arpabet(symbols: list[str]) -> bool:
    """In lower case it looks like IPA, but for its vowels of two letters."""
    joined = "".join(symbols)
    vowels = (symbol for symbol in symbols if symbol[0] in "AEIOUaeiou")
    return joined.isascii() and (joined.isupper() or any(map(_as_arpabet, vowels)))


@cache
def _as_arpabet(symbol: str) -> str | None:
    name = symbol.upper().rstrip("012")
    phone = _PHONE_ALIASES.get(name, name)
    return (
        phone + symbol[len(name) :][:1] * (phone[0] in "AEIOU")
        if symbol.isascii() and to_ipa(phone)
        else None
    )


def _arpabet(symbols: list[str], where: str) -> Phones:
    phones = tuple(filter(None, map(_as_arpabet, symbols)))
    if len(phones) < len(symbols):
        unknown = next(symbol for symbol in symbols if not _as_arpabet(symbol))
        raise EmphoraError(f"{where}: {unknown[:20]!r} is not an ARPAbet phone. {_EXAMPLES}")
    return phones


def _ipa(symbols: list[str], spaced: bool, where: str) -> list[Phones]:
    """Read a line's IPA. A dictionary that does not space its phones may list several ways, as `/a/, /b/`."""
    ways = [way.split() for way in re.sub(r"[][/()‿|-]", "", " ".join(symbols)).split(",")]
    found = []
    for way in filter(None, ways):
        phones: list[str] = []
        stress = ""
        for symbol in way:
            symbol = "ˈ" + symbol[1:] if symbol[0] == "'" else symbol
            if symbol in STRESS_MARKS:
                stress = symbol
            elif features(symbol):
                phones += [stress + symbol.strip(".")] if spaced and _is_one(symbol) else split_phones(symbol)
                stress = ""
            elif phones and all(is_modifier(each) or each.isdigit() for each in symbol):  # a tone, set apart
                phones[-1] += symbol
            elif symbol != "." and not all(map(is_modifier, symbol)):
                raise EmphoraError(f"{where}: {symbol[:20]!r} is neither IPA nor ARPAbet. {_EXAMPLES}")
        found.append(tuple(unicodedata.normalize("NFC", phone) for phone in phones))
    if not found or not all(found):
        raise EmphoraError(f"{where}: the word has no phones. {_EXAMPLES}")
    return found


def _is_one(symbol: str) -> bool:
    """Tell an affricate or a diphthong from a syllable or a word whose phones were not spaced."""
    first, *rest = features(symbol)
    opens = isinstance(first, Consonant) and first.manner is not Manner.APPROXIMANT
    return len(rest) < 3 and not (opens and any(isinstance(each, Vowel) for each in rest))


def pronounce(
    document: Document, lexicon: Lexicon, language: Language = ENGLISH
) -> list[tuple[Pronunciation, ...]]:
    """For each of `document.words`, its readings, likeliest first; none if it cannot be read at all.

    Words that are read alike share one tuple, which lives as long as the process.
    """

    def read(word: str) -> tuple[Pronunciation, ...]:
        alone = Document(word, (Sentence((Token(word, 0, len(word), True),)),))
        return _as_whole_words(alone, lexicon, language)[0] if word else ()

    return with_cutoffs(document, _as_whole_words(document, lexicon, language), read)


def _as_whole_words(
    document: Document, lexicon: Lexicon, language: Language
) -> list[tuple[Pronunciation, ...]]:
    if language == ENGLISH:
        return context.pronounce(document, _english(lexicon))
    return _reader(lexicon, language, is_in_ipa(document.text, language.code)).read(document)


@cache
def _english(lexicon: Lexicon) -> context.Memory:
    entries: dict[str, list[Phones]] = {}
    for word, variants in lexicon.entries.items():
        entries.setdefault(fold(word), []).extend(map(ARPABET.written, variants))
    return context.Memory(entries)


@cache
def _reader(lexicon: Lexicon, language: Language, in_ipa: bool) -> "WordReader":
    from corpus.text.pronouncing import WordReader

    written = language.phone_set.written
    return WordReader(
        language, {word: list(map(written, each)) for word, each in lexicon.entries.items()}, in_ipa
    )
