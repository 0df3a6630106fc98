"""Where two long series of words agree, in about linear time. difflib alone is quadratic or worse."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

_SMALL = 25_000  # words of one series times those of the other, which difflib compares quickly
_LARGEST_GAP = 250_000  # likewise; a larger gap with no anchor in it stays unmatched
_ANCHOR = 3  # words
# The lengths of anchor that are tried, each in the gaps that the one before has left.
_ANCHORS = (12, _ANCHOR, _ANCHOR)


class EqualWords(NamedTuple):
    """A run of equal words: its start in `a`, its start in `b`, and its length."""

    a: int
    b: int
    size: int


def equal_runs(a: Sequence[str], b: Sequence[str]) -> list[EqualWords]:
    """Return the maximal runs of words that `a` and `b` share, in order. `b` may be a small part of `a`."""
    whole = range(len(a)), range(len(b))
    anchors = list(_anchors(a, b, *whole, _ANCHORS)) if len(a) * len(b) > _SMALL else []
    runs = list(anchors)
    for own, theirs in _gaps(anchors, *whole):
        # At either end of a longer text, only the words next to the anchor can be the part's.
        keep = 2 * len(theirs) + 10
        if anchors and own.stop == len(a):
            own = own[:keep]
        elif anchors and own.start == 0:
            own = own[-keep:]
        if 0 < len(own) * len(theirs) <= _LARGEST_GAP:
            matcher = SequenceMatcher(None, _part(a, own), _part(b, theirs), autojunk=False)
            runs += [EqualWords(own[i], theirs[j], size) for i, j, size in matcher.get_matching_blocks()[:-1]]
    return _joined(sorted(runs))


def stretches(a: Sequence[str], b: Sequence[str]) -> Iterator[tuple[range, range]]:
    """Yield pairs of index ranges that cover `a` and `b`, alternating between equal and different words."""
    runs = equal_runs(a, b)
    equal = [(range(i, i + size), range(j, j + size)) for i, j, size in runs]
    for gap, run in zip(
        _gaps(runs, range(len(a)), range(len(b))), [*equal, (range(0), range(0))], strict=True
    ):
        yield from filter(any, (gap, run))


def _anchors(
    a: Sequence[str], b: Sequence[str], own: range, theirs: range, sizes: Sequence[int]
) -> Iterator[EqualWords]:
    if min(len(own), len(theirs)) < _ANCHOR:
        return
    if not sizes:
        yield from _nearest(a, b, own, theirs)
        return
    places, others = _unique(a, own, sizes[0]), _unique(b, theirs, sizes[0])
    shared = [
        EqualWords(places[words], place, sizes[0]) for words, place in others.items() if words in places
    ]
    runs = _joined(_longest_rising(shared))
    for gap, run in zip(_gaps(runs, own, theirs), [*runs, None], strict=True):
        yield from _anchors(a, b, *gap, sizes[1:])
        if run:
            yield run


def _unique(words: Sequence[str], within: range, size: int) -> dict[tuple[str, ...], int]:
    """Map each phrase of `size` words that occurs exactly once to its position, in the order of the text."""
    places: dict[tuple[str, ...], int] = {}
    phrases = zip(*(_part(words, within[shift:]) for shift in range(size)), strict=False)
    for place, phrase in enumerate(phrases, within.start):
        places[phrase] = -1 if phrase in places else place
    return {phrase: place for phrase, place in places.items() if place >= 0}


def _longest_rising(runs: list[EqualWords]) -> list[EqualWords]:
    """Return the longest subsequence of runs that is in order in both series, by patience sorting."""
    tops: list[int] = []
    lengths = []
    for run in runs:
        lengths.append(length := bisect_left(tops, run.a))
        tops[length : length + 1] = [run.a]
    chosen: list[EqualWords] = []
    for run, length in zip(reversed(runs), reversed(lengths), strict=True):
        if length == len(tops) - len(chosen) - 1:
            chosen.append(run)
    return chosen[::-1]


def _nearest(a: Sequence[str], b: Sequence[str], own: range, theirs: range) -> Iterator[EqualWords]:
    """Match text that has no unique phrases: from its start, and after a difference from the next match."""
    i, j = own.start, theirs.start
    while found := _next_agreement(a, b, range(i, own.stop), range(j, theirs.stop)):
        i, j = found
        while i < own.stop and j < theirs.stop and a[i] == b[j]:
            i, j = i + 1, j + 1
        yield EqualWords(*found, i - found[0])


def _next_agreement(a: Sequence[str], b: Sequence[str], own: range, theirs: range) -> tuple[int, int] | None:
    seen: tuple[dict[tuple[str, ...], int], ...] = ({}, {})
    for step in range(max(len(own), len(theirs))):
        phrases = [
            tuple(_part(words, side[step : step + _ANCHOR])) for words, side in ((a, own), (b, theirs))
        ]
        for places, phrase in zip(seen, phrases, strict=True):
            places.setdefault(phrase, step)
        for phrase in phrases:
            if len(phrase) == _ANCHOR and all(phrase in places for places in seen):
                return own[seen[0][phrase]], theirs[seen[1][phrase]]
    return None


def _joined(runs: list[EqualWords]) -> list[EqualWords]:
    """Merge runs that continue one another, and drop any other run that overlaps the one before it."""
    joined = runs[:1]
    for run in runs[1:]:
        last = joined[-1]
        if run.a - last.a == run.b - last.b <= last.size:
            joined[-1] = EqualWords(last.a, last.b, run.a + run.size - last.a)
        elif min(run.a - last.a, run.b - last.b) >= last.size:
            joined.append(run)
    return joined


def _gaps(runs: list[EqualWords], own: range, theirs: range) -> Iterator[tuple[range, range]]:
    """Yield the unmatched ranges of both series before each run, and after the last run."""
    i, j = own.start, theirs.start
    for run in [*runs, EqualWords(own.stop, theirs.stop, 0)]:
        yield range(i, run.a), range(j, run.b)
        i, j = run.a + run.size, run.b + run.size


def _part(words: Sequence[str], within: range) -> Sequence[str]:
    return words[within.start : within.stop]
