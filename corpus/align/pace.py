"""Hear very slow or sung speech at a usual pace, by averaging its frames in twos, threes or fours."""

from collections.abc import Sequence
from statistics import median

from corpus.align.script import Script
from corpus.align.speech import Placed, Speech
from corpus.support.compiled import Floats

# Frames to a phone.
USUAL_LENGTH, SLOW_LENGTH = 9, 14
SLOWEST = 4
NEARLY_ALL = 0.98


def slowness(speech: Speech, script: Script, placed: Sequence[Placed]) -> int:
    """Return how many times slower than usual the speech is, if words were missed, or else 1."""
    if len(placed) >= NEARLY_ALL * script.word_count:
        return 1
    if placed:
        length = median((word.end - word.start) / len(word.slots) for word in placed)
    else:
        length = speech.sounding_frames(0, speech.length) / script.phone_count
    return (
        min(round(length / USUAL_LENGTH), SLOWEST)
        if SLOW_LENGTH <= length < 2 * SLOWEST * USUAL_LENGTH
        else 1
    )


def quickened(frames: Floats, times: int) -> Floats:
    """Average the frames in runs of `times`."""
    whole = frames[: len(frames) // times * times]
    means: Floats = whole.reshape(-1, times, frames.shape[1]).mean(axis=1)
    return means
