"""Weigh the other places where the reading may have parted from the text.

In a list such as "Say heed again. Say hid again.", a skipped trial fits almost as well one trial earlier or
later. Every word between the two places then lies on its neighbour's audio, and fits it well.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from corpus.align.script import Script
from corpus.align.search import Costs, Ends
from corpus.align.speech import Placed, Speech, Window, bookends, place, word_ranges

FORCED = Costs(beam=500.0, filler=15.0, leaving=500.0, jump=8.0, going_back=1000.0)
# The log-odds that a nat is worth. Frames are not independent, and a voice's own vowels mislead the model.
SCALE = 0.06
# A skip in mid-phrase is less likely, by these log-odds, than one at a pause of so many frames.
MID_PHRASE, PAUSE_FRAMES = -3.0, 20
HOPELESS = -8.0
MOST_WORDS = 60
LONGEST_TRIAL = 12  # words


def weigh_rivals(speech: Speech, script: Script, placed: Sequence[Placed]) -> list[Placed]:
    """Move each skip in a list to its likeliest place, and tell the words near it how sure that place is."""
    opening, closing = bookends(speech, script)
    chain = [opening, *placed, closing]
    breaks = [
        at
        for at, (before, word) in enumerate(pairwise(chain), 1)
        if word.word != before.word + 1 or not speech.is_pause(before.end, word.start)
    ]
    for at in breaks:
        before, word = chain[at - 1], chain[at]
        skipped, is_silent = word.word - before.word - 1, speech.is_pause(before.end, word.start)
        if skipped and is_silent and (_repeats(script, word.word, skipped) or _is_word_list(chain, at)):
            _slide(speech, script, chain, at, skipped)
        elif speech.sounding_frames(before.end, word.start) > PAUSE_FRAMES:
            periods = (size for size in range(2, LONGEST_TRIAL) if _repeats(script, word.word, size))
            if (period := next(periods, 0)) and skipped:
                _doubt_carriers(script, chain, at, period)
            elif period:
                # The extra speech may be a trial that was said twice, which shifts the words the other way.
                _slide(speech, script, chain, at, -period)
    return chain[1:-1]


def _repeats(script: Script, word: int, period: int) -> bool:
    """Tell whether half the words near this one are those that stand `period` words before them."""
    low = max(0, word - period - LONGEST_TRIAL)
    near = script.first_reading[low : word + LONGEST_TRIAL]
    return len(near) > period + 1 and bool((near[period:] == near[:-period]).mean() >= 0.45)


def _is_word_list(chain: Sequence[Placed], at: int) -> bool:
    near = chain[max(1, at - 3) : min(at + 3, len(chain) - 1)]
    return len(near) > 2 and all(word.start - before.end >= PAUSE_FRAMES for before, word in pairwise(near))


def _slide(speech: Speech, script: Script, chain: list[Placed], at: int, shift: int) -> None:
    """Try the break before `chain[at]` at other joints. The words it passes move by `shift` in the text."""
    log_odds = {at: _prior(chain, at)}
    rivals: dict[int, Placed] = {}
    for step in (-1, 1):
        gain, index = 0.0, at - (step < 0)
        while 0 < index < len(chain) - 1 and abs(index - at) < MOST_WORDS and gain > HOPELESS:
            own, other = chain[index], chain[index].word - step * shift
            if index not in (at - 1, at) and chain[index - step].word != own.word - step:
                break
            if not 0 <= other < script.word_count or not (tried := _rival(speech, script, own, other)):
                break
            rivals[index], advantage = tried
            gain += SCALE * advantage
            # Of two takes of the same words, either will do.
            if shift > 0 or gain:
                log_odds[index + (step > 0)] = gain + _prior(chain, index + (step > 0))
            index += step
    joints = np.array(list(log_odds))
    chances = np.exp(np.array(list(log_odds.values())) - max(log_odds.values()))
    chances /= chances.sum()
    best = int(joints[chances.argmax()]) if shift > 0 else at
    for index, rival in rivals.items():
        word = rival if (index < best) != (index < at) else chain[index]
        agreeing = chances[(index < joints) == (index < best)].sum()
        chain[index] = replace(word, unrivalled=min(chain[index].unrivalled, float(agreeing)))


def _doubt_carriers(script: Script, chain: list[Placed], at: int, period: int) -> None:
    """Doubt a phrase beside a mismatch if it has only words that every trial has: it may be any trial's."""
    for step in (-1, 1):
        phrase: list[int] = []
        index = at - (step < 0)
        while 0 < index < len(chain) - 1 and len(phrase) < period:
            phrase.append(index)
            if _prior(chain, index + (step > 0)) == 0:
                break
            index += step
        own = np.array([chain[index].word for index in phrase], int)
        parallel = np.where(own >= period, own - period, own + period).clip(max=script.word_count - 1)
        if (script.first_reading[own] == script.first_reading[parallel]).all():
            for index in phrase:
                chain[index] = replace(chain[index], unrivalled=min(chain[index].unrivalled, 0.5))


def _prior(chain: Sequence[Placed], joint: int) -> float:
    """Return the log-odds of a break before `chain[joint]`, which are 0 at a pause."""
    at_edge = joint in (1, len(chain) - 1)
    return 0.0 if at_edge or chain[joint].start - chain[joint - 1].end >= PAUSE_FRAMES else MID_PHRASE


def _rival(speech: Speech, script: Script, own: Placed, other: int) -> tuple[Placed, float] | None:
    """Put another word of the text on a word's frames. Return it, and how much better it fits them."""
    if script.first_reading[other] == script.first_reading[own.word]:
        return replace(own, word=other), 0.0
    scores, found = [], []
    for word in (own.word, other):
        window = Window(
            own.start, own.end, word_ranges(script, (word, word + 2)), Ends(word, False, word + 1)
        )
        found = place(speech, script, window, costs=FORCED)
        if [each.word for each in found] != [word]:
            return None
        outside = (
            speech.silence[own.start : found[0].start].sum() + speech.silence[found[0].end : own.end].sum()
        )
        scores.append(found[0].margin + float(outside))
    return found[0], scores[1] - scores[0]
