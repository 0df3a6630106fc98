"""Cut text into sentences."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from corpus.limits import SENTENCE
from corpus.records.document import Document, Sentence, Token
from corpus.text.languages.english.abbreviations import BEFORE_NUMBER, TITLES
from corpus.text.languages.english.numbers import is_roman
from corpus.text.tokens import OPENERS, Stretch, Tokenizer, conventions_of

if TYPE_CHECKING:
    from corpus.text.languages.conventions import Conventions

STOPS = frozenset(".?!…‽。？！؟۔।॥։።။។")
_CLOSERS = frozenset("”’)]}」』）")
_OPENING = frozenset("“‘([{¿¡「『（„")
_BLANK_LINE = re.compile(r"\n(?:[^\S\n]*\n)+|\u2029")
_LOWER_START = re.compile(r"\s{0,200}[a-z]")
_HEADING = re.compile(
    r"""^[ \t]*(?:(?i:chapter|book|part|act|scene|canto|section|volume|letter)[ ]
                  (?:\d+|[IVXLC]+|[A-Z][A-Za-z-]+)
                | [A-Z][A-Z\d ,'’-]{2,60}(?<!,))[ \t]{0,9}\n(?=[ \t]*["“‘']?[A-Z])""",
    re.MULTILINE | re.VERBOSE,
)
# `"Stop!" Tom cried.` is one sentence.
_ATTRIBUTION = re.compile(
    r"""(?:I|(?!He\b|She\b|They\b|We\b|It\b|You\b)(?:[A-Z]\w*\.?\s){0,2}[A-Z]\w*)\s
        (?:said|says|asked|asks|cried|replied|answered|exclaimed|shouted|whispered|demanded|inquired|called
          |murmured|muttered|repeated|added|continued|retorted|gasped|screamed|yelled|thought)
        (?:\s\w+ly|\sagain|\s(?:in|with|at|to)(?:\s\w+){1,3})?[.,;]""",
    re.VERBOSE,
)


class Turn(NamedTuple):
    """A speaker's turn, or another span of the text that no sentence crosses."""

    start: int
    end: int
    speaker: str | None = None


def split_sentences(
    text: str, *, emphasis: Iterable[Stretch] = (), turns: Sequence[Turn] | None = None, language: str = "en"
) -> Document:
    """Cut `text`, or only its `turns`, into sentences. `emphasis` adds to what underscores mark."""
    tokenizer = Tokenizer(text, emphasis, conventions := conventions_of(text, language))
    by_line = STOPS.isdisjoint(text) and is_one_case(text)
    # The capitals of speakers' labels say nothing about what was said.
    one_case = is_one_case(text if turns is None else " ".join(text[turn.start : turn.end] for turn in turns))
    sentences: list[Sentence] = []
    for turn in [Turn(0, len(text))] if turns is None else turns:
        for start, end in _paragraphs(text, turn, one_case, by_line):
            for tokens in cut_sentences(text, list(tokenizer.tokens(start, end)), one_case, conventions):
                sentences.append(Sentence(tuple(tokens), turn.speaker))
    return Document(text, tuple(sentences))


def is_one_case(text: str) -> bool:
    """Tell whether capitals show nothing in a text, which is in one case or in a script that has none."""
    if text.islower() or text.isupper():
        return True
    letters = [each for each in text[:2000] if each.isalpha()]
    return 2 * sum(unicodedata.category(each) == "Lo" for each in letters) > len(letters)


def _paragraphs(text: str, turn: Turn, one_case: bool, by_line: bool) -> Iterator[Stretch]:
    """Yield a turn's paragraphs, which end at blank lines and headings, or with `by_line` at every line."""
    breaks = []
    for match in (re.compile("\n") if by_line else _BLANK_LINE).finditer(text, turn.start, turn.end):
        # A page break or double spacing can fall inside a sentence.
        before = text[max(match.start() - 9, 0) : match.start()].rstrip()[-1:]
        if one_case or not (before.islower() or before == ",") or not _LOWER_START.match(text, match.end()):
            breaks.append(match.end())
    if not one_case:
        for match in _HEADING.finditer(text, turn.start, turn.end):
            before = text[max(match.start() - 9, 0) : match.start()].rstrip(" \t")[-2:-1]
            if not (before.islower() or before == ","):
                breaks += match.span()
    edges = sorted({turn.start, turn.end, *breaks})
    yield from pairwise(edges)


def cut_sentences(
    text: str, tokens: list[Token], one_case: bool, conventions: "Conventions | None" = None
) -> Iterator[list[Token]]:
    """Yield the sentences of one paragraph. `one_case` means that the text is all in one letter case."""
    start = 0
    word = -1
    for index, token in enumerate(tokens):
        if not token.is_word:
            continue
        if word >= 0:
            marked = index > word + 1 or tokens[word].text[-1] == "."
            if marked and _ends(text, tokens[word], tokens[word + 1 : index], token, one_case, conventions):
                cut = _between(tokens, word, index)
                yield tokens[start:cut]
                start = cut
            elif index - start >= SENTENCE.most:
                cut = _weakest_link(text, tokens, start, index)
                yield tokens[start:cut]
                start = cut
        word = index
    if word >= 0:
        yield tokens[start:]


def _ends(
    text: str,
    word: Token,
    marks: list[Token],
    following: Token,
    one_case: bool,
    conventions: "Conventions | None",
) -> bool:
    """Whether a sentence ends between two words."""
    stops = [mark for mark in marks if mark.text[0] in STOPS]
    if conventions and marks and marks[-1].text in conventions.stops:
        return True
    if marks and marks[-1].text in ",;:，、；：،":
        return False
    if not stops and conventions:
        return word.text[-1] == "." and conventions.abbreviations.ends_sentence(word.text, following.text)
    if not stops:
        return word.text[-1] == "." and _ends_at_abbreviation(word.text, following.text)
    stop = stops[-1]
    lower = following.text.lstrip("'’‘")[:1].islower()
    if stop.text == "…" or len(stop.text) > 1:
        return not lower and (following.text != "I" or stop.text.count(".") > 3)
    if lower and stop.text == "." and not one_case and (word.text[-1].isdigit() or is_roman(word.text)):
        return False  # an ordinal: `1. ledna`, `Louis XIV. said`
    if lower and conventions and not one_case:
        return False  # an abbreviation that no list has
    if lower:
        return stop.end < following.start and (one_case or (stop.text == "." and stop is marks[-1]))
    quoted = stop is not marks[-1] and stop.text in "?!" and marks[-1].end < following.start
    return not (quoted and _ATTRIBUTION.match(text, following.start, following.start + 100))


def _ends_at_abbreviation(word: str, following: str) -> bool:
    short = word[:-1].lower()
    if short in ("etc", "&c"):
        return following[0].isupper()
    if len(short) == 1 or short in ("e.g", "i.e", "viz", "cf", "vs") or short in BEFORE_NUMBER:
        return False
    return following.split("'")[0] in OPENERS and (short not in TITLES or short in ("st", "dr"))


def _between(tokens: list[Token], word: int, following: int) -> int:
    """Return the index of the next sentence's first token. A mark stays with the word that it touches."""
    after_stop = max((i for i in range(word, following) if tokens[i].text[-1] in STOPS), default=word) + 1
    for index in range(after_stop, following):
        mark = tokens[index]
        spaced = mark.start > tokens[index - 1].end
        if spaced and mark.text not in _CLOSERS and not (mark.text == "»" and _spaced(tokens, index)):
            return index
        touches = index + 1 == following and not _spaced(tokens, index)
        if touches and (mark.text in _OPENING or (mark.text in "\"'" and index > after_stop)):
            return index
    return following


def _spaced(tokens: list[Token], index: int) -> bool:
    return tokens[index + 1].start > tokens[index].end


def _weakest_link(text: str, tokens: list[Token], start: int, end: int) -> int:
    """Choose where to cut an overlong sentence: at its last colon or semicolon, else comma, else line end."""

    def strength(index: int) -> tuple[int, int]:
        before = tokens[index - 1]
        by_mark = 3 if before.text in ";:；：" else 2 if before.text in ",，、،" else 0
        between = text[before.end : tokens[index].start]
        return by_mark or "\n" in between or -(not between), index  # Thai has spaces only between clauses

    words = [index for index in range(start, end + 1) if tokens[index].is_word]
    return max(words[max(len(words) // 3, 1) :], key=strength)
