"""Give the words of a punctuated text the times of an alignment's words."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from corpus.ingest.imports.words import MARKER
from corpus.records.document import Document
from corpus.records.timed import ImportedWord
from corpus.records.timing import Span
from corpus.text.diff import equal_runs
from corpus.text.languages.english.readings import fold
from corpus.text.lexicon import Lexicon, pronounce

_LONGEST_READING = 16  # timed words that one printed word may take
_LARGEST_SWAP = 6  # words on either side that may stand for each other though they differ
_UNKNOWN = "<unk>"


class Match(NamedTuple):
    """An entry for each printed word. `agreement` is the share of the timed words that the text has."""

    words: list[ImportedWord]
    unmatched: list[Span]
    agreement: float


@lru_cache(maxsize=1 << 16)
def _key(word: str) -> str:
    return _UNKNOWN if MARKER.search(word) else re.sub(r"[\W_]", "", fold(word)) or word


def match_text(document: Document, timed: list[ImportedWord], english: bool) -> Match:
    printed = [_key(token.text) for token in document.words]
    heard = [_key(word.label) for word in timed]
    if printed == heard:
        return Match(timed, [], 1.0)
    readings = cache(lambda: pronounce(document, Lexicon()))
    tokens = document.words

    def forms(index: int) -> set[str]:
        """What the timed words of a printed one may spell when they are joined."""
        word = tokens[index].text
        if not english or (word.replace("-", "").isalpha() and not word.isupper() and len(word) > 3):
            return {printed[index]}
        return {printed[index], *(_key(reading.spoken) for reading in readings()[index])}

    result = [ImportedWord("")] * len(printed)
    unmatched: list[Span] = []
    agreed = 0
    for own, theirs, same in _pairings(printed, heard, forms):
        found = [word for word in timed[theirs.start : theirs.stop] if word.start_s is not None]
        agreed += len(theirs) * same
        if not own:
            unmatched += [
                Span(w.start_s, w.end_s) for w in found if w.start_s is not None and w.end_s is not None
            ]
        elif found:
            trusted = same and len(own) == 1 and len(found) == len(theirs)
            result[own.start : own.stop] = [_joined(found, trusted, alone=len(own) == 1)] * len(own)
    return Match(result, unmatched, agreed / max(len(heard) - heard.count(_UNKNOWN), 1))


def _joined(words: list[ImportedWord], trusted: bool, alone: bool) -> ImportedWord:
    if len(words) == 1 and trusted:
        return words[0]
    scores = [word.confidence for word in words if word.confidence is not None]
    return ImportedWord(
        " ".join(word.label for word in words) if alone else "",
        min(word.start_s or 0.0 for word in words),
        max(word.end_s or 0.0 for word in words),
        words[0].speaker,
        min(scores, default=None),
        tuple(phone for word in words for phone in word.phones) if alone else (),
        trusted and all(word.trusted for word in words),
    )


Pairing = tuple[range, range, bool]  # printed words, timed words, and whether they say the same


def _pairings(printed: list[str], heard: list[str], forms: Callable[[int], set[str]]) -> Iterator[Pairing]:
    own = theirs = 0
    for own_start, their_start, size in [*equal_runs(printed, heard), (len(printed), len(heard), 0)]:
        if own < own_start or theirs < their_start:
            yield from _reconcile(range(own, own_start), range(theirs, their_start), printed, heard, forms)
        for step in range(size):
            own, theirs = own_start + step, their_start + step
            yield range(own, own + 1), range(theirs, theirs + 1), True
        own, theirs = own_start + size, their_start + size


def _reconcile(
    own: range, theirs: range, printed: list[str], heard: list[str], forms: Callable[[int], set[str]]
) -> Iterator[Pairing]:
    """Between equal runs: `1455` is `fourteen fifty five`, `forty-two` is two words, `<unk>` is anything."""
    for from_end in (False, True):
        while own and theirs:
            sizes = _agreeing(own, theirs, printed, heard, forms, from_end)
            if sizes is None:
                break
            m, n = sizes
            yield (own[-m:], theirs[-n:], True) if from_end else (own[:m], theirs[:n], True)
            own, theirs = (own[:-m], theirs[:-n]) if from_end else (own[m:], theirs[n:])
    if not own or not theirs or max(len(own), len(theirs)) > _LARGEST_SWAP * (1 + (len(own) == 1)):
        yield range(0), theirs, False
        return
    # The words differ, so the times are shared out in order and not trusted.
    groups = min(len(own), len(theirs))
    for group in range(groups):
        parts = [
            side[len(side) * group // groups : len(side) * (group + 1) // groups] for side in (own, theirs)
        ]
        yield parts[0], parts[1], False


def _agreeing(
    own: range,
    theirs: range,
    printed: list[str],
    heard: list[str],
    forms: Callable[[int], set[str]],
    from_end: bool,
) -> tuple[int, int] | None:
    """How many printed and timed words at one end of a gap say the same, one of the counts being 1."""

    def spelling(keys: list[str], indexes: range, count: int) -> str:
        return "".join(keys[index] for index in (indexes[-count:] if from_end else indexes[:count]))

    if heard[theirs[-1 if from_end else 0]] == _UNKNOWN:
        return None
    possible = forms(own[-1 if from_end else 0])
    for count in range(min(len(theirs), _LONGEST_READING), 0, -1):
        if spelling(heard, theirs, count) in possible:
            return 1, count
    for count in range(2, min(len(own), 4) + 1):
        if spelling(printed, own, count) == spelling(heard, theirs, 1):
            return count, 1
    return None
