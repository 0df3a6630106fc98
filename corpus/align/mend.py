"""Search again, thoroughly, around each place where the recording and the text part."""

from collections.abc import Sequence

from corpus.align.script import Script
from corpus.align.search import LEAVING_COST
from corpus.align.speech import Placed, Speech, Window, place, word_ranges

# Sound words taken in on each side of the trouble.
CONTEXT_WORDS = 2
# How far into skipped text, and into other speech, the words beside them may reach.
REACH_WORDS, REACH_FRAMES = 16, 800
MAX_WORDS = 60
POOR_MARGIN = -25.0


def mend(speech: Speech, script: Script, placed: Sequence[Placed]) -> list[Placed]:
    """`placed` is in the text's order and not empty; the result need not be either."""
    word_count = len(script.first_reading)
    # The two ends of the recording stand where the two ends of the text are expected.
    chain = [Placed(-1, [], [0], 0), *placed, Placed(word_count, [], [speech.length], 0)]
    mended: list[Placed] = []
    done = 1
    for left, right in _troubled(speech, chain):
        mended += chain[done : left + 1]
        mended += _search_between(speech, script, chain[left : right + 1])
        done = right
    return mended + chain[done:-1]


def _troubled(speech: Speech, chain: Sequence[Placed]) -> list[tuple[int, int]]:
    """Pairs of places in the chain that stay as they are, with trouble between them."""
    spans: list[tuple[int, int]] = []
    for i in range(1, len(chain)):
        before, word = chain[i - 1], chain[i]
        if (
            word.word != before.word + 1
            or min(before.margin, word.margin) < POOR_MARGIN
            or (word.start > before.end and speech.sound(before.end, word.start).sum() > LEAVING_COST)
        ):
            left, right = max(0, i - 1 - CONTEXT_WORDS), min(len(chain) - 1, i + CONTEXT_WORDS)
            if spans and left < spans[-1][1]:
                if right - spans[-1][0] <= MAX_WORDS:
                    left = spans.pop()[0]
                else:
                    left = spans[-1][1]
            if left < right:
                spans.append((left, right))
    return spans


def _search_between(speech: Speech, script: Script, chain: Sequence[Placed]) -> list[Placed]:
    words = word_ranges(script, *((word.word - REACH_WORDS, word.word + REACH_WORDS) for word in chain))
    found: list[Placed] = []
    start, due, lost = chain[0].end, chain[0].word + 1, False
    for before, word in zip(chain, chain[1:], strict=False):
        if word.start - before.end > 2 * REACH_FRAMES:
            found += place(speech, script, Window(start, before.end + REACH_FRAMES, words, due, lost), True)
            start, due, lost = word.start - REACH_FRAMES, before.word + 1, True
    if start < chain[-1].start:
        found += place(speech, script, Window(start, chain[-1].start, words, due, lost, chain[-1].word), True)
    return found
