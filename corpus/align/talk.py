"""A recording's sentences while parts of them are aligned again, on one channel or at their given times."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

import numpy as np

from corpus.align.aligner import Spoken
from corpus.align.sphinx.features import SILENT_BELOW, compute_cepstra
from corpus.audio.decode import Samples
from corpus.records.document import Document
from corpus.records.timing import AlignedWord, Alignment, Span, Status

# What remains of unmatched speech beside a sentence must be this far from it, and this long.
_CLEAR_S, _LEAST_UNMATCHED_S = 0.1, 0.25

# Gives mono samples from the recording's start, each time that it is called.
Sound = Callable[[], Iterable[Samples]]
Together = Callable[[Sequence[Spoken]], list[Alignment]]


@dataclass(eq=False)
class TalkLine:
    """A sentence: where its words are in the text, its given time, and its words' timings so far."""

    first: int
    speaker: str | None
    given: Span | None
    words: list[AlignedWord]

    @property
    def found(self) -> Span | None:
        return hull(self.words)

    @property
    def aligned(self) -> int:
        return count_aligned(self.words)


@dataclass
class Talk:
    """`together` aligns recordings that share a voice, as the whole recording was aligned."""

    spoken: Spoken
    together: Together
    duration_s: float
    unmatched: list[Span]
    lines: list[TalkLine] = field(default_factory=list)

    @classmethod
    def of(cls, document: Document, spoken: Spoken, alignment: Alignment, together: Together) -> "Talk":
        talk = cls(spoken, together, alignment.duration_s, alignment.unmatched)
        edges = [0, *accumulate(len(sentence.words) for sentence in document.sentences)]
        for sentence, first, stop in zip(document.sentences, edges, edges[1:], strict=False):
            talk.lines.append(TalkLine(first, sentence.speaker, sentence.span, alignment.words[first:stop]))
        return talk

    @property
    def alignment(self) -> Alignment:
        words = [word for line in self.lines for word in line.words]
        return Alignment(words, joined(self.unmatched), self.duration_s)

    def part(self, lines: Sequence[TalkLine], samples: Iterable[Samples]) -> Spoken | None:
        """Pair some sentences with some sound, or return None if that is silent."""
        cepstra = compute_cepstra(samples)
        if cepstra.loudness < SILENT_BELOW:
            return None
        places = [place for line in lines for place in range(line.first, line.first + len(line.words))]
        return self.spoken._replace(
            cepstra=cepstra,
            readings=[self.spoken.readings[place] for place in places],
            speakers=[self.spoken.speakers[place] for place in places],
        )

    def account_for(self, redone: Sequence[TalkLine], left: Sequence[Span]) -> None:
        """Bring the unmatched speech up to date. `left` is the speech that words have moved off."""
        self.unmatched = outside(self.unmatched, _spans(redone)) + outside(joined(left), _spans(self.lines))

    def add_unmatched(self, lines: Sequence[TalkLine], heard: Sequence[Span]) -> None:
        """Add the speech that a search for these sentences left over, unless it is another speaker's."""
        own = {line.speaker for line in lines}
        self.unmatched += outside(heard, _spans(line for line in self.lines if line.speaker not in own))


def by_line(lines: Sequence[TalkLine], words: Sequence[AlignedWord]) -> list[list[AlignedWord]]:
    """Divide the words of some sentences among those sentences."""
    edges = [0, *accumulate(len(line.words) for line in lines)]
    return [list(words[first:stop]) for first, stop in pairwise(edges)]


def count_aligned(words: Iterable[AlignedWord]) -> int:
    return sum(word.status is Status.ALIGNED for word in words)


def hull(words: Iterable[AlignedWord]) -> Span | None:
    """Return the time from the first of the words to the last, or None if none was spoken."""
    times = [time for word in words for time in (word.start_s, word.end_s) if time is not None]
    return Span(min(times), max(times)) if times else None


def next_starts(spans: Sequence[Span | None], end_s: float) -> list[float]:
    """Give for each place the earliest start from there on, and then `end_s`."""
    return [*accumulate((x.start_s if x else end_s for x in reversed(spans)), min, initial=end_s)][::-1]


def joined(spans: Iterable[Span]) -> list[Span]:
    """Sort the spans, and make one of those that meet."""
    result: list[Span] = []
    for span in sorted(spans):
        if result and span.start_s <= result[-1].end_s:
            span = Span(result[-1].start_s, max(span.end_s, result.pop().end_s))
        result.append(span)
    return result


def outside(spans: Iterable[Span], covers: Iterable[Span]) -> list[Span]:
    """Return what the `covers` leave of the spans, without the scraps."""
    starts, ends = np.array(joined(covers)).reshape(-1, 2).T
    result = []
    for span in spans:
        touched = slice(np.searchsorted(ends, span.start_s, "right"), np.searchsorted(starts, span.end_s))
        if touched.start >= touched.stop:
            result.append(span)
            continue
        opens = [span.start_s, *(ends[touched] + _CLEAR_S).round(3).tolist()]
        closes = [*(starts[touched] - _CLEAR_S).round(3).tolist(), span.end_s]
        result += [Span(a, b) for a, b in zip(opens, closes, strict=True) if b - a >= _LEAST_UNMATCHED_S]
    return result


def _spans(lines: Iterable[TalkLine]) -> list[Span]:
    return [span for line in lines if (span := line.found)]
