"""Which of the words on a path belong to the reading of the text."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from corpus.align.compiled import Doubles, Ints, compiled
from corpus.align.script import Script
from corpus.align.speech import Placed, Speech

# Evidence is counted in phones. Any speech shares a few words in a row with any text; it does not share this many.
ENOUGH_EVIDENCE = 18.0
BREAK_EVIDENCE = 3.0
# Words and frames of other speech that may lie between two words of one island.
NEAR_WORDS, NEAR_FRAMES = 4, 150
BREAK_WEIGHT = 2.0


def believable(speech: Speech, script: Script, placed: Sequence[Placed]) -> list[Placed]:
    """Drop the islands of words that are too small to be more than chance."""
    kept: list[Placed] = []
    for island, evidence in islands(speech, script, placed):
        if evidence >= ENOUGH_EVIDENCE:
            kept += island
    return kept


def islands(speech: Speech, script: Script, placed: Sequence[Placed]) -> list[tuple[list[Placed], float]]:
    found: list[tuple[list[Placed], float]] = []
    island: list[Placed] = []
    evidence = 0.0
    for word in placed:
        if island:
            skipped = word.word - island[-1].word - 1
            gap = word.start - island[-1].end
            other = _speech_frames(speech, island[-1].end, word.start) if gap > 20 else 0
            if abs(skipped) > NEAR_WORDS or other > NEAR_FRAMES:
                found.append((island, evidence))
                island, evidence = [], 0.0
            elif skipped or other > 20:
                evidence -= BREAK_EVIDENCE
        if not island and word.word == 0 and word.start < 3000 and _speech_frames(speech, 0, word.start) < 20:
            evidence += ENOUGH_EVIDENCE / 2
        island.append(word)
        evidence += len(word.slots) * min(1.0, 1 + word.margin / (word.end - word.start) / 2)
    if island:
        last = island[-1]
        if last.word == len(script.first_reading) - 1 and _speech_frames(speech, last.end, speech.length) < 20:
            evidence += ENOUGH_EVIDENCE / 2
        found.append((island, evidence))
    return found


def _speech_frames(speech: Speech, start: int, end: int) -> int:
    return int(np.count_nonzero(speech.sound(start, end) > 2))


def in_text_order(placed: Sequence[Placed]) -> list[Placed]:
    """The most that can be kept in the text's order. Of two complete takes, that is the later one."""
    if all(a.word < b.word for a, b in pairwise(placed)):
        return list(placed)
    words = np.array([word.word for word in placed], np.int32)
    lateness = np.arange(len(placed)) * 1e-7
    weights = np.array([len(word.slots) for word in placed]) * 0 + 3 + lateness
    return [placed[i] for i in _heaviest_chain(words - words.min(), weights)]


@compiled
def _heaviest_chain(words: Ints, weights: Doubles) -> list[int]:
    totals, previous = np.zeros(len(words) + 1), np.full(len(words), -1)
    # A Fenwick tree over the text: the best chain so far that ends before a given word. -1 is the empty chain.
    tree = np.full(words.max() + 2, -1)
    for i, word in enumerate(words):
        before, at = -1, word
        while at > 0:
            before = tree[at] if totals[tree[at]] > totals[before] else before
            at -= at & -at
        total = totals[before] - BREAK_WEIGHT
        if i and words[i - 1] == word - 1 and totals[i - 1] >= total:
            before, total = i - 1, totals[i - 1]
        totals[i], previous[i] = total + weights[i], before
        at = word + 1
        while at < len(tree):
            tree[at] = i if totals[i] > totals[tree[at]] else tree[at]
            at += at & -at
    chain = [int(np.argmax(totals[:-1]))]
    while previous[chain[-1]] >= 0:
        chain.append(previous[chain[-1]])
    return chain[::-1]
