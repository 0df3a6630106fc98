"""The times of an alignment's words, and the blocks that a change of those times can reach."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from corpus.prosody.speech import Flags, Floats, Ints
from corpus.prosody.turns import LONGEST_TURN_S, PAUSE_S
from corpus.records.timing import MovedPhones, Span

# Measures and scores look at most three words to either side, and accents 0.8 s of speech.
_MARGIN_WORDS = 24


@dataclass(frozen=True)
class WordTimes:
    """An entry for each spoken word, in reading order. `own` and `corrected` hold its start and end.

    `phones` are by a word's position.
    """

    blocks: Ints
    positions: Ints
    speakers: Ints
    own: Floats
    corrected: Floats
    phones: MovedPhones

    @classmethod
    def of(
        cls,
        words: Sequence[tuple[int, int, int, float, float]],
        spans: Mapping[int, tuple[float, float]],
        phones: MovedPhones,
    ) -> "WordTimes":
        """Take each word's block, position, speaker, start and end, and corrected spans by position."""
        table = np.array(words, np.float64).reshape(-1, 5)
        blocks, positions, speakers = table[:, :3].astype(np.int64).T
        corrected = table[:, 3:].copy()
        corrected[np.searchsorted(positions, list(spans))] = np.array(list(spans.values())).reshape(-1, 2)
        return cls(blocks, positions, speakers, table[:, 3:], corrected, phones)

    @property
    def retimed(self) -> Flags:
        flags: Flags = np.isin(self.positions, list(self.phones)) | (self.own != self.corrected).any(axis=1)
        return flags

    @property
    def block_ids(self) -> list[int]:
        return list(np.unique(self.blocks).tolist())

    @property
    def span(self) -> Span:
        times = np.array([self.own, self.corrected])
        return Span(float(times.min()), float(times.max()))

    def around(self, span: Span) -> "WordTimes":
        """Return the whole blocks of all words whose values depend on times within `span`.

        Since that goes both ways, they are also all the words that are needed to measure those in `span`.
        """
        starts = np.minimum(self.own[:, 0], self.corrected[:, 0])
        ends = np.maximum(self.own[:, 1], self.corrected[:, 1])
        near = np.zeros(len(starts), bool)
        for speaker in np.unique(self.speakers):
            words = np.flatnonzero(self.speakers == speaker)
            words = words[np.argsort(starts[words], kind="stable")]
            near[words[_reach(starts[words], np.maximum.accumulate(ends[words]), span)]] = True
        # Everyone's words in between count too, for overlaps and turns.
        between = (ends >= starts[near].min()) & (starts <= ends[near].max())
        kept = np.isin(self.blocks, self.blocks[between])
        blocks, positions, speakers = self.blocks[kept], self.positions[kept], self.speakers[kept]
        return WordTimes(blocks, positions, speakers, self.own[kept], self.corrected[kept], self.phones)


def _reach(starts: Floats, ends: Floats, span: Span) -> slice:
    """Widen a span among one speaker's words: by the longest turn, by some words, and on to a pause."""
    first, last = int(np.searchsorted(ends, span.start_s)), int(np.searchsorted(starts, span.end_s, "right"))
    # A turn is counted from the speaker's own nearest word, however far away that is.
    first = int(np.searchsorted(ends, ends[max(first - 1, 0)] - LONGEST_TURN_S)) - _MARGIN_WORDS
    last = int(np.searchsorted(starts, starts[min(last, len(starts) - 1)] + LONGEST_TURN_S)) + _MARGIN_WORDS
    after_pauses = np.flatnonzero(starts[1:] - ends[:-1] > PAUSE_S) + 1
    return slice(
        after_pauses[after_pauses <= first].max(initial=0),
        after_pauses[after_pauses >= last].min(initial=len(starts)),
    )
