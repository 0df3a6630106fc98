"""The boundaries between the phones of a word in which a person has moved one of them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from corpus.records.timing import Phone, Span, carried


class PhoneEdges:
    """`times[n]` is the end of the nth phone, and `times[0]` the word's start.

    A boundary that was set stays where it was put. The others keep their shares of the time between two such.
    """

    def __init__(self, phones: Sequence[Phone], was: Span, now: Span) -> None:
        self._phones = phones
        self.times = [now.start_s, *(carried(each[1:], was, now).end_s for each in phones[:-1]), now.end_s]
        self.set_by: dict[int, int] = {}  # a correction's id, by the boundary's number

    def move(self, number: int, time_s: float, correction_id: int) -> None:
        """Set a boundary. Those beside it move only if it is the word's own, or if they are in its way."""
        times, last = self.times, len(self.times) - 1
        self.set_by[number] = correction_id
        for side, limit in ((-1, 0), (1, last)):
            between = range(number + side, limit, side)
            if between and (number in (0, last) or side * (times[number + side] - time_s) <= 0):
                fixed = next((each for each in between if each in self.set_by), limit)
                scale = (time_s - times[fixed]) / (times[number] - times[fixed] or 1)
                for each in range(number + side, fixed, side):
                    times[each] = times[fixed] + (times[each] - times[fixed]) * scale
        times[number] = time_s

    def crushed(self, least_s: float) -> Iterator[tuple[int, str]]:
        """Yield the latest correction of each stretch that is left with no time, and its phones."""
        for first, after in pairwise(sorted({0, *self.set_by, len(self._phones)})):
            if self.times[after] - self.times[first] < least_s:
                latest = max(self.set_by.get(each, 0) for each in (first, after))
                yield latest, " ".join(each.symbol for each in self._phones[first:after])

    def by_run_time(self) -> dict[float, float]:
        """Return the corrected time of each time that the run has inside the word."""
        return {
            run_time: time_s
            for (before, after), time_s in zip(pairwise(self._phones), self.times[1:-1], strict=True)
            for run_time in (before.end_s, after.start_s)
        }


def find_boundary(phones: Sequence[Phone], pair: str, number: int) -> int | None:
    """Find the boundary between this `pair` of phones that is nearest to `number`. Stress does not matter."""
    wanted = [symbol.rstrip("012") for symbol in pair.split()]
    found = [
        each
        for each, (before, after) in enumerate(pairwise(phones), 1)
        if [symbol.rstrip("012") for symbol in f"{before.symbol} {after.symbol}".split()] == wanted
    ]
    return min(found, key=lambda each: abs(each - number), default=None)
