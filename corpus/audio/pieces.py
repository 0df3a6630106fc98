"""Cut a recording into the stretches that a recogniser takes one at a time."""

from collections.abc import Iterable, Iterator

import numpy as np

from corpus.audio.decode import Samples

RATE = 16000
_FRAME = RATE // 100
_SHORTEST, _LONGEST, _QUIET = 1000, 3000, 30  # frames
_SILENT_PEAK = 1e-4


def cut_at_pauses(blocks: Iterable[Samples]) -> Iterator[Samples]:
    """Yield stretches of at most 30 s of mono samples at `RATE`, each cut off at its quietest moment."""
    held = np.empty(0, np.float32)
    for block in blocks:
        held = np.concatenate([held, block])
        while len(held) > _LONGEST * _FRAME:
            frames = held[_SHORTEST * _FRAME : _LONGEST * _FRAME].reshape(-1, _FRAME)
            energy = np.convolve(np.square(frames).sum(axis=1), np.ones(_QUIET), "valid")
            cut = (_SHORTEST + int(energy.argmin()) + _QUIET // 2) * _FRAME
            yield held[:cut]
            held = held[cut:]
    if len(held) >= 10 * _FRAME:
        yield held


def is_silent(piece: Samples) -> bool:
    """Tell digital silence, in which recognisers hear words."""
    return bool(abs(piece).max() <= _SILENT_PEAK)
