"""A recording while it is being aligned, and the words placed in it."""

from bisect import bisect_right
from dataclasses import dataclass, field

import numpy as np

from corpus.align.compiled import Doubles, Floats, Ints
from corpus.align.features import stream_features
from corpus.align.graph import RESUME, SLOT, WORD, build_graph
from corpus.align.model import DIMENSIONS, STREAMS, Model
from corpus.align.scoring import listen
from corpus.align.script import Script
from corpus.align.search import FILLER, FILLER_MARGIN, Frames, search

UNADAPTED = np.tile(np.eye(DIMENSIONS, DIMENSIONS + 1), (STREAMS, 1, 1))


@dataclass(slots=True)
class Placed:
    """A word on a path. Slot i (-1 for a pause inside the word) lasts from frame edges[i] to edges[i + 1]."""

    word: int
    slots: list[int]
    edges: list[int]
    margin: float  # over the free phone loop, in nats

    @property
    def start(self) -> int:
        return self.edges[0]

    @property
    def end(self) -> int:
        return self.edges[-1]


@dataclass
class Speech:
    """Cepstra, the speaker transform in force at each frame, and what `listen` made of the frames so far."""

    model: Model
    cepstra: Floats
    transform_starts: list[int] = field(default_factory=lambda: [0])
    transforms: list[Doubles] = field(default_factory=lambda: [UNADAPTED])
    heard_until: int = 0

    def __post_init__(self) -> None:
        self.length = len(self.cepstra)
        self.reference = np.zeros(self.length, np.float32)
        self.silence = np.zeros(self.length, np.float32)
        self.heard = np.zeros(self.length, np.int32)

    def use_transform(self, start: int, transform: Doubles) -> None:
        self.transform_starts.append(start)
        self.transforms.append(transform)
        self.heard_until = start

    def frames(self, start: int, end: int) -> Frames:
        features = self._features(start, end)
        if self.heard_until < end:
            new = slice(self.heard_until, end)
            listen(self.model, features[new.start - start :], self.reference[new], self.silence[new], self.heard[new])
            self.heard_until = end
        return Frames(features, self.reference[start:end], self.silence[start:end])

    def sound(self, start: int, end: int) -> Floats:
        """Per frame, how much better the filler explains it than a pause does."""
        return np.maximum(FILLER_MARGIN - self.silence[start:end], 0)

    def _features(self, start: int, end: int) -> Floats:
        index = bisect_right(self.transform_starts, start) - 1
        change = min([end, *self.transform_starts[index + 1 : index + 2]])
        features = stream_features(self.cepstra, start, change, self.transforms[index])
        if change == end:
            return features
        return np.concatenate([features[: change - start], self._features(change, end)])


@dataclass(frozen=True, slots=True)
class Window:
    """Frames to search and the words to try in them; `due`, `lost` and `last` are as `search` takes them."""

    start: int
    end: int
    words: Ints
    due: int
    lost: bool = False
    last: int = -1


def word_ranges(script: Script, *ranges: tuple[int, int]) -> Ints:
    """The words of these half-open ranges, as far as the text has them."""
    limit = len(script.first_reading) + 1
    return np.unique(np.concatenate([np.arange(max(0, a), min(b, limit), dtype=np.int32) for a, b in ranges]))


def place(speech: Speech, script: Script, window: Window, thorough: bool = False) -> list[Placed]:
    """The words on the best path through the window, in the order they were spoken."""
    graph = build_graph(script, speech.model.triphones, window.words)
    frames = speech.frames(window.start, window.end)
    path, scores = search(speech.model, script, graph, frames, window.due, window.lost, window.last, thorough)
    nodes = graph.nodes[path[:, 0]]
    edges = [window.start, *(path[:, 1] + window.start).tolist()]
    slots, gains = nodes[:, SLOT].tolist(), np.diff(scores, prepend=0).tolist()
    between = (path[:, 0] == FILLER) | ((nodes[:, SLOT] < 0) & (nodes[:, RESUME] >= 0))
    closes = np.flatnonzero(between | (nodes[:, RESUME] >= 0))
    placed = []
    first = 0
    for after, word, is_gap in zip((closes + 1).tolist(), nodes[closes, WORD].tolist(), between[closes], strict=True):
        if not is_gap:
            placed.append(Placed(word, slots[first:after], edges[first : after + 1], sum(gains[first:after])))
        first = after
    return placed
