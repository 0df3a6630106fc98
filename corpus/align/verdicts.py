"""From placed words to each word's times, confidence and status, and the speech that is left over."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from corpus.align.boundaries import settle
from corpus.align.script import UNREADABLE, Script, own_phones
from corpus.align.speech import SOME_SOUND, Placed, Speech, bookends
from corpus.align.sphinx.model import PHONES, STATES
from corpus.records.document import Pronunciation
from corpus.records.timing import AlignedWord, Phone, Span, Status
from corpus.support.compiled import Doubles, Ints

TRUSTED_FROM = 0.8
CLEAREST = 3.0
BORDER_FRAMES = 25
UNSPOKEN = AlignedWord(Status.UNSPOKEN, 0.0)

# Breaths and clicks are sounds too, but have no vowel.
IS_VOWEL = np.array([symbol[0] in "AEIOU" for symbol in PHONES])
FEWEST_VOWEL_FRAMES = 3
# Unmatched speech with no longer a pause than this is one span.
JOINING_FRAMES = 100

_phone = partial(tuple.__new__, Phone)  # a named tuple's own constructor is written in Python


def judge_words(
    speech: Speech, script: Script, pronunciations: Sequence[Pronunciation], placed: Sequence[Placed]
) -> list[AlignedWord]:
    """Return the times, phones, confidence and status of each word of the text."""
    words = [UNSPOKEN] * script.word_count
    if not placed:
        return words
    batches = list(settle(speech, script, placed))
    starts = np.concatenate([units.state_edges[:-1:STATES][units.in_word] for units in batches])
    ends = np.concatenate([units.state_edges[STATES::STATES][units.in_word] for units in batches])
    margins = np.concatenate([units.margins[units.in_word] for units in batches])
    edges = np.cumsum([0, *(len(word.slots) for word in placed)])
    phones = _own_phones(
        script, pronunciations, placed, edges, _seconds(speech, starts), _seconds(speech, ends)
    )
    confidences = _confidences(speech, script, placed, edges[:-1], margins, ends - starts)
    readings = np.searchsorted(script.first_slot, [word.slots[0] for word in placed]).tolist()
    for word, own, reading, confidence in zip(placed, phones, readings, confidences, strict=True):
        pronunciation = pronunciations[reading]
        start_s, end_s = own[0].start_s, own[-1].end_s
        if pronunciation is UNREADABLE:
            words[word.word] = AlignedWord(Status.DOUBTFUL, 0.0, start_s, end_s, guessed=True)
            continue
        status = Status.ALIGNED if confidence >= TRUSTED_FROM else Status.DOUBTFUL
        spoken, _, guessed, stress, _ = pronunciation
        words[word.word] = AlignedWord(status, confidence, start_s, end_s, spoken, own, guessed, stress)
    return words


def _own_phones(
    script: Script,
    pronunciations: Sequence[Pronunciation],
    placed: Sequence[Placed],
    edges: Ints,
    starts_s: Doubles,
    ends_s: Doubles,
) -> list[tuple[Phone, ...]]:
    """Give each word the language's own phones: each spans its stand-ins, and a pause is none."""
    slots = np.array([slot for word in placed for slot in word.slots])
    own = np.where(slots < 0, -1, script.own[slots])
    opens = np.append(True, own[1:] != own[:-1])
    opens[edges[:-1]] = True
    first, last = np.flatnonzero(opens & (own >= 0)), np.flatnonzero(np.roll(opens, -1) & (own >= 0))
    symbols = map(own_phones(pronunciations).__getitem__, own[first].tolist())
    phones = tuple(map(_phone, zip(symbols, starts_s[first].tolist(), ends_s[last].tolist(), strict=True)))
    return [phones[start:end] for start, end in pairwise(np.searchsorted(first, edges).tolist())]


def _confidences(
    speech: Speech,
    script: Script,
    placed: Sequence[Placed],
    firsts: Ints,
    phone_margins: Doubles,
    phone_lengths: Doubles,
) -> list[float]:
    """The chance that a placed word is what was said there.

    The weights come from a logistic regression on chapters, interviews and clips of them, with some words
    changed or added. A wrong word that the search let through fits poorly, is short, is squeezed, or borders
    on other speech. A poor fit tells more in a clear voice, and in a text that has few other words.
    """
    opening, closing = bookends(speech, script)
    joints = list(pairwise([opening, *placed, closing]))
    sound_before = [not speech.is_pause(max(a.end, b.start - BORDER_FRAMES), b.start) for a, b in joints[:-1]]
    sound_after = [not speech.is_pause(a.end, min(b.start, a.end + BORDER_FRAMES)) for a, b in joints[1:]]
    fits = np.array([speech.voice_at(word.start).fit for word in placed])
    phone_counts = np.array([len(word.slots) for word in placed])
    lengths = np.add.reduceat(phone_lengths, firsts)
    # By how much a frame the word, and each of its phones, fits better than is usual for the voice.
    surplus = np.add.reduceat(phone_margins, firsts) / lengths - fits
    by_phone = np.add.reduceat(phone_margins / np.maximum(phone_lengths, 1), firsts) / phone_counts - fits
    clarity = np.minimum(fits, CLEAREST)
    fitting = (
        0.27 * by_phone * np.sqrt(phone_counts)
        + 0.04 * surplus * np.sqrt(lengths) * clarity
        + 0.22 * surplus / np.sqrt(script.word_count)
    )
    log_odds = (
        1.8
        + np.where(script.guessed[[word.slots[0] for word in placed]], 0.5, 1.0) * fitting
        + 0.65 * clarity
        + 1.06 * np.log(phone_counts)
        + 0.94 * np.log(np.minimum(lengths / phone_counts, 15))
        - 1.44 * np.add(sound_before, sound_after, dtype=float)
    )
    chances = (0.5 + 0.5 * np.tanh(log_odds / 2)) * [word.unrivalled for word in placed]
    confidences: list[float] = chances.round(3).tolist()
    return confidences


def unmatched_speech(
    speech: Speech, script: Script, placed: Sequence[Placed], words: Sequence[AlignedWord]
) -> list[Span]:
    opening, closing = bookends(speech, script)
    spans = []
    for before, word in pairwise([opening, *placed, closing]):
        if speech.is_pause(before.end, word.start):
            continue
        sound, vowels = speech.sound(before.end, word.start), IS_VOWEL[speech.heard[before.end : word.start]]
        sounding = np.flatnonzero(sound)
        for stretch in np.split(sounding, np.flatnonzero(np.diff(sounding) > JOINING_FRAMES) + 1):
            if sound[stretch].sum() < SOME_SOUND or vowels[stretch].sum() < FEWEST_VOWEL_FRAMES:
                continue
            start_s, end_s = _seconds(speech, before.end + stretch[[0, -1]] + np.array([0.0, 1.0])).tolist()
            # The words' edges have moved a little since they were placed.
            if before is not opening:
                start_s = max(start_s, words[before.word].end_s or 0)
            if word is not closing:
                end_s = min(end_s, words[word.word].start_s or 0)
            if start_s < end_s:
                spans.append(Span(start_s, end_s))
    return spans


def _seconds(speech: Speech, frames: Doubles) -> Doubles:
    return (frames / speech.frame_rate).round(3)
