"""Choose where to cut a passage's words into clips of a given length.

A stretch is a run of trusted words by one speaker with no other sound among them. Each is cut so as to keep
the most speech, less a price for every cut and join. The prices are in seconds of speech, and say how much
of it may be given up to avoid a poor cut.
"""

import math
from bisect import bisect_left
from collections.abc import Collection, Hashable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from corpus.records.timing import Span

# A shorter gap may be the closure of a stop, and so lie within a word.
PAUSE_S = 0.08
LONGEST_PAUSE_S = 2.0
_TOUCHING_S = 0.005
_JOIN, _JOIN_A_SECOND = 0.05, 0.05
# Within a sentence, a clip's edge costs more the shorter its pause and the weaker its punctuation.
_CUT, _SHORT_PAUSE, _PAUSE_SCALE_S, _AT_COMMA, _UNMARKED = 0.1, 0.4, 0.25, 0.05, 0.3
_RUN_ON_SENTENCE, _RUN_ON_MARK, _RUN_ON_WORD = 1.0, 3.0, 5.0
_STRONG_MARKS = frozenset(".!?;:…—–。！？；：؟؛।")
_COMMAS = frozenset(",，、،)")


class CutWord(NamedTuple):
    """A word of a passage. Words of different groups never share a clip, and those of none stay out."""

    start_s: float | None
    end_s: float | None
    aligned: bool
    sentence: int
    speaker: Hashable
    punctuation: str
    group: Hashable | None


class _Word(NamedTuple):
    place: int
    start_s: float
    end_s: float


def cut_clips(
    words: Sequence[CutWord],
    unmatched: Sequence[Span],
    breaks: Collection[int],
    shortest_s: float,
    longest_s: float,
) -> list[range]:
    """Return the indexes of each clip's words. No clip runs on into a word whose index is in `breaks`."""
    clips = []
    trusted, untrusted = _sounds(words, unmatched)
    for stretch in _stretches(words, _Sounds([*trusted, *untrusted]), breaks):
        edges = _edge_prices(words, stretch, trusted, untrusted)
        joins = [0.0] + [
            (words[a.place].sentence != words[b.place].sentence)
            * (_JOIN + _JOIN_A_SECOND * (b.start_s - a.end_s))
            for a, b in pairwise(stretch)
        ]
        for first, last in _best_clips(stretch, edges, joins, shortest_s, longest_s):
            clips.append(range(stretch[first].place, stretch[last].place + 1))
    return clips


class _Sounds:
    """Spans of time, which may overlap."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self._spans = spans
        self._starts, self._ends = sorted(s.start_s for s in spans), sorted(s.end_s for s in spans)

    def __iter__(self) -> Iterator[Span]:
        return iter(self._spans)

    def count(self, start_s: float, end_s: float) -> int:
        """Count the spans that reach into this one."""
        return bisect_left(self._starts, end_s - _TOUCHING_S) - bisect_left(self._ends, start_s + _TOUCHING_S)


def _sounds(words: Sequence[CutWord], unmatched: Sequence[Span]) -> tuple[_Sounds, _Sounds]:
    """Return the aligned words, and all else that is heard."""
    spans: dict[bool, list[Span]] = {True: [], False: list(unmatched)}
    for word in words:
        if word.start_s is not None and word.end_s is not None:
            spans[word.aligned].append(Span(word.start_s, word.end_s))
    return _Sounds(spans[True]), _Sounds(spans[False])


def _stretches(words: Sequence[CutWord], sounds: _Sounds, breaks: Collection[int]) -> Iterator[list[_Word]]:
    stretch: list[_Word] = []
    for index, word in enumerate(words):
        if word.group is None or not word.aligned or word.start_s is None or word.end_s is None:
            continue
        if sounds.count(word.start_s, word.end_s) > 1:
            continue
        if stretch:
            last, before = stretch[-1], words[stretch[-1].place]
            if (
                last.place + 1 != index
                or index in breaks
                or (before.speaker, before.group) != (word.speaker, word.group)
                or not -_TOUCHING_S <= word.start_s - last.end_s <= LONGEST_PAUSE_S
                or sounds.count(last.end_s, word.start_s) > 0
            ):
                yield stretch
                stretch = []
        stretch.append(_Word(index, word.start_s, word.end_s))
    if stretch:
        yield stretch


def _edge_prices(
    words: Sequence[CutWord], stretch: Sequence[_Word], trusted: _Sounds, untrusted: _Sounds
) -> list[float]:
    """Price an edge before each word of a stretch, and one after its last."""

    def outer(place: int, neighbour: int, start_s: float, end_s: float) -> float:
        # Beside a word that is not trusted, only a pause shows where this one begins or ends.
        is_beside_doubt = 0 <= neighbour < len(words) and not words[neighbour].aligned
        if untrusted.count(start_s, end_s) > 0:
            return math.inf
        if trusted.count(start_s, end_s) > 0:
            return math.inf if is_beside_doubt else _price(words, place, 0)
        return _price(words, place, LONGEST_PAUSE_S)

    first, last = stretch[0], stretch[-1]
    return [
        outer(first.place, first.place - 1, first.start_s - PAUSE_S, first.start_s),
        *(_price(words, b.place, b.start_s - a.end_s) for a, b in pairwise(stretch)),
        outer(last.place + 1, last.place + 1, last.end_s, last.end_s + PAUSE_S),
    ]


def _price(words: Sequence[CutWord], place: int, pause_s: float) -> float:
    """Price an edge before the word at `place`."""
    is_pause = pause_s > PAUSE_S - _TOUCHING_S
    if place in (0, len(words)) or words[place - 1].sentence != words[place].sentence:
        return 0.0 if is_pause else _RUN_ON_SENTENCE
    marks = set(words[place - 1].punctuation)
    if not is_pause:
        return _RUN_ON_MARK if marks & (_STRONG_MARKS | _COMMAS) else _RUN_ON_WORD
    weakness = 0.0 if marks & _STRONG_MARKS else _AT_COMMA if marks & _COMMAS else _UNMARKED
    return _CUT + weakness + _SHORT_PAUSE * math.exp(-pause_s / _PAUSE_SCALE_S)


def _best_clips(
    stretch: Sequence[_Word], edges: Sequence[float], joins: Sequence[float], shortest: float, longest: float
) -> list[tuple[int, int]]:
    """Return the first and last word of each clip of the best choice, by dynamic programming."""
    speech = [0.0, *accumulate(word.end_s - word.start_s for word in stretch)]
    joined = list(accumulate(joins))
    # The worth of the best choice among the first so many words, and where any clip that ends there starts.
    worth, opening = [0.0], [-1]
    for last, word in enumerate(stretch):
        best, chosen = worth[last], -1
        closing = speech[last + 1] - edges[last + 1] - joined[last]
        for first in range(last, -1, -1):
            length = word.end_s - stretch[first].start_s
            if length > longest:
                break
            value = worth[first] + closing - speech[first] - edges[first] + joined[first]
            if length >= shortest and value > best:
                best, chosen = value, first
        worth.append(best)
        opening.append(chosen)
    clips, done = [], len(stretch)
    while done:
        if opening[done] < 0:
            done -= 1
        else:
            clips.append((opening[done], done - 1))
            done = opening[done]
    return clips[::-1]
