"""Find the words of one reading of a text in another.

Only letters and digits are compared, so case, punctuation, and where words and sentences break do not matter.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain, groupby
from typing import NamedTuple

from corpus.text.diff import stretches

_PART = re.compile(r"[^\W_]+")
# Fewer words than these, amid text that differs, may agree by chance.
_LEAST_PARTS = 3


class _Stretch(NamedTuple):
    """Letters that both readings have: where they start in each, and how many they are."""

    old: int
    new: int
    length: int


class FoundWords(NamedTuple):
    """Indexes of words: those wholly inside, and those that begin and end where the old words did."""

    inside: range
    first: int | None
    last: int | None


class WordMap:
    """Maps ranges of words, counted from 0, from an old wording to a new one. Both are in lower case."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        parts = [[_PART.findall(word) or [word] for word in words] for words in (old, new)]
        self._old, self._new = ([0, *accumulate(sum(map(len, word)) for word in each)] for each in parts)
        self._stretches = list(_common_stretches(*(list(chain.from_iterable(each)) for each in parts)))

    def find(self, words: range) -> FoundWords | None:
        """Find the words in the new wording, or return None unless every letter of them is still there."""
        spans = list(self._spans(words))
        if len(spans) != 1 or len(spans[0]) != self._letters(words):
            return None
        start, stop = spans[0].start, spans[0].stop
        first, after = bisect_left(self._new, start), bisect_right(self._new, stop) - 1
        return FoundWords(
            range(first, after),
            first if self._new[first] == start else None,
            after - 1 if self._new[after] == stop else None,
        )

    def remains(self, words: range) -> list[int]:
        """Return the new words that hold what is left of these, if that is at least half of their letters."""
        spans = list(self._spans(words))
        if 2 * sum(map(len, spans)) < self._letters(words):
            return []
        ranges = (range(bisect_right(self._new, s.start) - 1, bisect_left(self._new, s.stop)) for s in spans)
        return list(chain.from_iterable(ranges))

    def _letters(self, words: range) -> int:
        return self._old[words.stop] - self._old[words.start]

    def _spans(self, words: range) -> Iterator[range]:
        start, stop = self._old[words.start], self._old[words.stop]
        first = bisect_right(self._stretches, start, key=lambda each: each.old + each.length)
        after = bisect_left(self._stretches, stop, key=lambda each: each.old)
        for old, new, length in self._stretches[first:after]:
            yield range(max(start - old, 0) + new, min(stop - old, length) + new)


@lru_cache(maxsize=16)
def word_map(old: tuple[str, ...], new: tuple[str, ...]) -> WordMap:
    """Compare two wordings, once for all the corrections that are made on them."""
    return WordMap(old, new)


def _common_stretches(old: list[str], new: list[str]) -> Iterator[_Stretch]:
    old_starts, new_starts = ([0, *accumulate(map(len, parts))] for parts in (old, new))
    if "".join(old) == "".join(new):
        yield _Stretch(0, 0, old_starts[-1])
        return
    steps = [(a.start, a.stop, b.start, b.stop) for a, b in stretches(old, new)]
    for same, group in groupby(steps, lambda s: "".join(old[s[0] : s[1]]) == "".join(new[s[2] : s[3]])):
        run = list(group)
        (old_first, _, new_first, _), (_, old_after, _, new_after) = run[0], run[-1]
        at_an_end = old_first == new_first == 0 or (old_after, new_after) == (len(old), len(new))
        if same and old_after - old_first >= min(_LEAST_PARTS - at_an_end, len(old)):
            start = old_starts[old_first]
            yield _Stretch(start, new_starts[new_first], old_starts[old_after] - start)
