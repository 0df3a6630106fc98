"""Find the words that an interval or a point in time is about."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

from corpus.annotations.attached.claims import NoMatchError

# A time that was rounded, or a point that was put on a boundary by eye, is this close to it.
_ON_BOUNDARY_S = 0.002
# Two aligners seldom agree better than this about where a word begins or ends.
_NEAR_S = 0.05

Side = Literal["start", "end"]


class SpeechStretch(NamedTuple):
    """A stretch of speech, and the positions of the words that it is: one, unless a file joins several."""

    start_s: float
    end_s: float
    speaker: str
    positions: tuple[int, ...]


class Timeline:
    def __init__(self, words: Iterable[SpeechStretch]) -> None:
        self._words = sorted(words, key=lambda word: word.start_s)
        self._starts = [word.start_s for word in self._words]
        self._reached = list(accumulate((word.end_s for word in self._words), max))

    def during(self, start_s: float, end_s: float, speaker: str | None) -> list[int]:
        """Find the words that lie mostly in an interval, and any word in which the interval mostly lies."""

        def is_covered(word: SpeechStretch) -> bool:
            shared = min(end_s, word.end_s) - max(start_s, word.start_s)
            return 2 * shared > min(word.end_s - word.start_s, end_s - start_s) + 1e-6

        found = list(filter(is_covered, self._near(start_s, end_s, speaker)))
        if _overlap(found):
            # An interval that was drawn around one speaker's words is about those alone.
            each_speaker = ([w for w in found if w.speaker == name] for name in {w.speaker for w in found})
            fitting = [
                own
                for own in each_speaker
                if max(abs(own[0].start_s - start_s), abs(own[-1].end_s - end_s)) <= _ON_BOUNDARY_S
            ]
            if len(fitting) != 1:
                raise _several_speak(start_s)
            found = fitting[0]
        return [position for word in found for position in word.positions]

    def at(self, time_s: float, speaker: str | None, side: Side) -> list[int]:
        """Find the word at a time. On a boundary, it is the word whose `side` is there."""
        near = self._near(time_s, time_s, speaker)
        found = [word for word in near if _distance(word, time_s) <= _ON_BOUNDARY_S] or near
        if len({word.speaker for word in found}) > 1:
            raise _several_speak(time_s)
        edges = {word: word.start_s if side == "start" else word.end_s for word in found}
        found = [word for word in found if abs(edges[word] - time_s) <= _ON_BOUNDARY_S] or found
        return list(min(found, key=lambda word: _distance(word, time_s)).positions) if found else []

    def beginning(self, time_s: float, speaker: str | None) -> list[int]:
        """Find the word that starts at about this time, or else the word that is being said."""
        near = [word for word in self._near(time_s, time_s, speaker) if abs(word.start_s - time_s) <= _NEAR_S]
        near = [word for word in near if abs(word.start_s - time_s) <= _ON_BOUNDARY_S] or near
        return list(near[0].positions) if len(near) == 1 else self.at(time_s, speaker, "start")

    def _near(self, start_s: float, end_s: float, speaker: str | None) -> list[SpeechStretch]:
        first = bisect_left(self._reached, start_s - _NEAR_S)
        words = self._words[first : bisect_right(self._starts, end_s + _NEAR_S)]
        return [word for word in words if word.end_s >= start_s - _NEAR_S and speaker in (None, word.speaker)]


def _distance(word: SpeechStretch, time_s: float) -> float:
    return max(word.start_s - time_s, time_s - word.end_s, 0)


def _overlap(words: Sequence[SpeechStretch]) -> bool:
    return any(a.speaker != b.speaker and b.start_s < a.end_s - _ON_BOUNDARY_S for a, b in pairwise(words))


def _several_speak(time_s: float) -> NoMatchError:
    return NoMatchError(f"several people speak at {time_s:.2f} s; name the speaker")
