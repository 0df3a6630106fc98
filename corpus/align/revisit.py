"""Go back over stretches where both speech and text were lost, as if each were a recording of its own.

The search passed them with another speaker's voice in force, or before it knew any.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from corpus.align.follow import follow
from corpus.align.mend import mend, mended
from corpus.align.script import Script
from corpus.align.speech import POOR_FIT, UNADAPTED, Placed, Speech, Voice, bookends
from corpus.align.trust import selected

FEWEST_WORDS, LEAST_SOUND = 5, 100
# Frames of sound for each word, from the fastest talk to the slowest.
FASTEST, SLOWEST = 8, 150


def revisit(speech: Speech, script: Script, placed: list[Placed]) -> list[Placed]:
    """Return `placed`, which is in the text's order, with the words that a fresh start finds in its gaps."""
    found = []
    for before, after in _lost(speech, script, placed):
        part = Speech(speech.model, speech.cepstra[before.end : after.start], Voice(0, UNADAPTED, POOR_FIT))
        words = slice(before.word + 1, after.word)
        text = script._replace(
            first_reading=script.first_reading[words], reading_count=script.reading_count[words]
        )
        if own := mended(part, text, follow(part, text, wary=True)):
            speech.take_voices(part, before.end)
            found += [_moved(word, words.start, before.end) for word in own]
    if not found:
        return placed
    return selected(speech, script, mend(speech, script, sorted(placed + found, key=lambda word: word.word)))


def _lost(speech: Speech, script: Script, placed: Sequence[Placed]) -> Iterator[tuple[Placed, Placed]]:
    """Yield the words on either side of each gap whose speech is about as long as its text."""
    opening, closing = bookends(speech, script)
    for before, after in pairwise([opening, *placed, closing]):
        if (words := after.word - before.word - 1) >= FEWEST_WORDS:
            sound = speech.sounding_frames(before.end, after.start)
            if max(LEAST_SOUND, FASTEST * words) <= sound <= SLOWEST * words:
                yield before, after


def _moved(word: Placed, words: int, frames: int) -> Placed:
    edges = [edge + frames for edge in word.edges]
    return replace(word, word=word.word + words, start=edges[0], end=edges[-1], edges=edges)
