"""Which of the words on a path belong to the reading of the text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress, pairwise

import numpy as np

from corpus.align.script import Script
from corpus.align.search import SKIP_COST
from corpus.align.speech import GOOD_FIT, STRICT, Placed, Speech, bookends
from corpus.support.compiled import Doubles, Flags, Ints, compiled

# Evidence is counted in phones that fit well. Any speech shares a few words in a row with any text.
ENOUGH_EVIDENCE = 22.0
BREAK_EVIDENCE = -3.0
# A chance likeness lies in the midst of other speech; a real sentence has a pause on either side.
PAUSE_EVIDENCE, PAUSE_FRAMES = 6.0, 25
# The start of the text at the start of the recording, or the end at the end, needs no jump.
EDGE_EVIDENCE, STRAY_FRAMES = 3.0, 50
LEAST_EVIDENCE_PER_PHONE = 0.35
# A text of so few phones cannot gather enough evidence, and is judged by how well it explains the recording.
FEW_PHONES = 24
# It must beat the free phone loop by this much a frame, and by a share of the voice's usual fit.
WHOLE_MARGIN, WHOLE_SHARE, WHOLE_FIT = -2.95, 0.88, 2.5
# What other sound costs it: for each frame at most, and in all for a text of one phone.
STRAY_MARGIN, STRAY_PHONES = 5.0, 30.0
# Skipped words, and frames of other sound, that may lie between two words of one island.
NEAR_WORDS, NEAR_FRAMES = 4, 150
# Beside a word's own weight of 1, these only choose between takes that are equally complete.
LATER_WEIGHT, BREAK_WEIGHT = 0.001, -0.0025


def selected(speech: Speech, script: Script, placed: Sequence[Placed]) -> list[Placed]:
    """Keep the words that belong to the reading of the text, in its order."""
    return in_text_order(speech, believable(speech, script, placed))


def total_gain(placed: Sequence[Placed]) -> float:
    """Return how much better the words explain their frames than the filler does, to compare two searches."""
    return sum(word.margin + STRICT.filler * (word.end - word.start) for word in placed)


def believable(speech: Speech, script: Script, placed: Sequence[Placed]) -> list[Placed]:
    """Drop the islands (runs of consecutive words) that have too little evidence to rule out chance."""
    kept: list[Placed] = []
    slight: list[Placed] = []
    opening, closing = bookends(speech, script)
    for island, evidence in _islands(speech, placed):
        if evidence >= ENOUGH_EVIDENCE or _stands_alone(speech, script, island, evidence):
            kept += _filling(speech, kept[-1] if kept else opening, slight, island[0]) + island
            slight = []
        else:
            slight += island
    return kept + _filling(speech, kept[-1], slight, closing) if kept else []


def _filling(speech: Speech, before: Placed, slight: Sequence[Placed], after: Placed) -> list[Placed]:
    """Return the weak words between two trusted ones, if they explain most text and sound there."""
    inside = [word for word in slight if before.word < word.word < after.word]
    if 2 * len(inside) < after.word - before.word - 1:
        return []
    explained = sum(speech.sounding_frames(word.start, word.end) for word in inside)
    return inside if 2 * explained > speech.sounding_frames(before.end, after.start) else []


def _islands(speech: Speech, placed: Sequence[Placed]) -> Iterator[tuple[list[Placed], float]]:
    island: list[Placed] = []
    evidence = fit = 0.0
    for word in placed:
        if island:
            skipped, gap = word.word - island[-1].word - 1, word.start - island[-1].end
            other = speech.sounding_frames(island[-1].end, word.start) if gap > 20 else 0
            if abs(skipped) > NEAR_WORDS or other > NEAR_FRAMES:
                yield island, evidence
                island, evidence = [], 0.0
            elif skipped or other > 20:
                evidence += BREAK_EVIDENCE
        if not island:
            fit = min(speech.voice_at(word.start).fit, GOOD_FIT)
        island.append(word)
        if evidence < 4 * ENOUGH_EVIDENCE:
            shortfall = fit - word.margin / (word.end - word.start)
            evidence += len(word.slots) * min(1.0, max(-1.0, 1.5 - shortfall / 2))
    if island:
        yield island, evidence


def _stands_alone(speech: Speech, script: Script, island: Sequence[Placed], evidence: float) -> bool:
    """Whether a short island fits well, is nearly unbroken, and lies where chance would not put it."""
    first, last, phones = island[0], island[-1], sum(len(word.slots) for word in island)
    is_short_text = 2 * len(island) > script.word_count and phones <= FEW_PHONES
    if is_short_text and _explains_all(speech, script, island):
        return True
    if evidence < LEAST_EVIDENCE_PER_PHONE * phones or 4 * len(island) < 3 * (last.word - first.word + 1):
        return False
    opens = first.word == 0 and speech.sounding_frames(0, first.start) < STRAY_FRAMES
    closes = (
        last.word == script.word_count - 1 and speech.sounding_frames(last.end, speech.length) < STRAY_FRAMES
    )
    quiet_before = speech.is_pause(max(0, first.start - PAUSE_FRAMES), first.start)
    quiet_after = speech.is_pause(last.end, last.end + PAUSE_FRAMES)
    setting = EDGE_EVIDENCE * (opens + closes) + PAUSE_EVIDENCE * (quiet_before + quiet_after)
    return (opens and closes and not is_short_text) or evidence + setting >= ENOUGH_EVIDENCE


def _explains_all(speech: Speech, script: Script, island: Sequence[Placed]) -> bool:
    """Tell whether a short text, such as a clip's, explains the whole recording better than another would."""
    phones = sum(len(word.slots) for word in island)
    frames = sum(word.end - word.start for word in island)
    outside = speech.silence.clip(-STRAY_MARGIN, 0)
    for word in island:
        outside[word.start : word.end] = 0
    # The more phones there are, the less likely they are to fit by chance in the midst of other sound.
    stray = min(-outside.sum() / frames, STRAY_PHONES / phones)
    margin = (
        sum(word.margin for word in island) / frames + sum(word.phone_margin for word in island) / phones
    ) / 2
    skipping = SKIP_COST * abs(script.word_count - len(island)) / frames
    fit = min(speech.voice_at(island[0].start).fit, WHOLE_FIT)
    return bool(margin - stray - skipping >= WHOLE_MARGIN + WHOLE_SHARE * fit)


def in_text_order(speech: Speech, placed: Sequence[Placed]) -> list[Placed]:
    """Keep the most words that are in the text's order. Of two complete takes, the later one is kept."""
    if all(word.word < following.word for word, following in pairwise(placed)):
        return list(placed)
    takes: Counter[int] = Counter()
    weights = []
    for word in placed:
        takes[word.word] += 1
        weights.append(1 + (LATER_WEIGHT * takes[word.word] if word.margin > 0 else 0))
    runs_on = [
        False,
        *(b.word == a.word + 1 and speech.is_pause(a.end, b.start) for a, b in pairwise(placed)),
    ]
    words = np.array([word.word for word in placed], np.int32)
    words -= words.min()
    chosen = heaviest_chain(words, np.array(weights, np.float64), np.array(runs_on), int(words.max()) + 1)
    return list(compress(placed, chosen))


@compiled
def heaviest_chain(words: Ints, weights: Doubles, runs_on: Flags, text_size: int) -> Flags:
    """Mark the words of the heaviest chain that ascends in the text.

    `runs_on` marks each word that directly continues the one before it.
    """
    totals, previous = np.zeros(len(words) + 1), np.full(len(words), -1)
    # A Fenwick tree over the text: the best chain so far that ends before a given word, or -1.
    tree = np.full(text_size + 1, -1)
    last = 0
    for i in range(len(words)):
        before, at = -1, words[i]
        while at > 0:
            before = tree[at] if totals[tree[at]] > totals[before] else before
            at -= at & -at
        total = totals[before] + BREAK_WEIGHT
        if runs_on[i] and totals[i - 1] >= total:
            before, total = i - 1, totals[i - 1]
        totals[i], previous[i] = total + weights[i], before
        last = i if totals[i] > totals[last] else last
        at = words[i] + 1
        while at < len(tree):
            tree[at] = i if totals[i] > totals[tree[at]] else tree[at]
            at += at & -at
    chosen, at = np.zeros(len(words), np.bool_), last
    while at >= 0:
        chosen[at], at = True, previous[at]
    return chosen
