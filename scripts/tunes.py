"""Give read speech the tunes that it seldom has, so that fit_prominence.py can teach them.

The reference takes high pitch for prominence, and audiobooks hold few low accents or narrow foci. Here a
phrase's pitch, energy and timing are redrawn as English intonation is usually described, and its words'
classes are set to what the tune means. The figures are round ones, drawn from wide ranges.
"""

from itertools import pairwise

import numpy as np

from corpus.audio.tracks import FRAME_RATE, Tracks
from corpus.records.timing import Phone

PAUSE_S = 0.15
DB_PER_SEMITONE = 0.3  # a voice gets louder as it rises
LONGEST_TAIL = 3  # words after a focus


def low_accent(phrase, random):
    """The last accent lies at the bottom of the range, and a rise follows: L* H% after a high or mid head."""
    nucleus = phrase.accents[-1]
    start, end = phrase.edges[nucleus], len(phrase.pitch)
    trough = start + random.uniform(0.15, 0.5) * (phrase.edges[nucleus + 1] - start)
    head, low = random.uniform(0, 8), random.uniform(-1.5, 1.5)
    phrase.pitch[:start] += head
    before = phrase.pitch[max(start - 1, 0)]
    tune = [(before + low) / 2, low, low + random.uniform(3, 12)]
    phrase.pitch[start:] = np.interp(np.arange(start, end), [start, trough, end], tune)
    phrase.stress(nucleus)


def downstep(phrase, random):
    """The last accent is well under the one before it, and still the main stress: H* !H* L%."""
    nucleus = phrase.accents[-1]
    start, end = phrase.edges[nucleus], len(phrase.pitch)
    phrase.pitch[:start] += random.uniform(1, 6)
    peak = start + 0.3 * (phrase.edges[nucleus + 1] - start)
    high = random.uniform(2, 6)
    tune = [high, high, random.uniform(-2, 0.5)]
    phrase.pitch[start:] = np.interp(np.arange(start, end), [start, peak, end], tune)
    phrase.stress(nucleus)


def high_accent(phrase, random):
    """The last accent is a modest peak, and a fall follows it: H* L%."""
    nucleus = phrase.accents[-1]
    start, end = phrase.edges[nucleus : nucleus + 2]
    phrase.pitch[start:end] += random.uniform(0, 3) * np.sin(np.linspace(0, np.pi, end - start))
    phrase.stress(nucleus)


def early_focus(phrase, random):
    """One word rises, and is longer and louder: L+H*. The rest is flat, quiet and a little quick.

    That tail is low, or in a question high.
    """
    last = phrase.accents[-1]
    if not last:
        return
    focus = random.integers(max(last - LONGEST_TAIL, 0), last)
    start, end = phrase.edges[focus : focus + 2]
    low, rise = phrase.pitch[max(start - 1, 0)] - random.uniform(0, 2), random.uniform(3, 9)
    level = low + rise + random.uniform(0, 3) if random.random() < 0.2 else random.uniform(-1.5, 1)
    times = start + (end - start) * np.array([0.2, random.uniform(0.55, 0.9), 1.3])
    wobble = 0.2 * (phrase.pitch[start:] - phrase.pitch[start:].mean())
    phrase.pitch[start:] = (
        np.interp(np.arange(start, len(phrase.pitch)), times, [low, low + rise, level]) + wobble
    )
    phrase.gain[start:end] += random.uniform(0, 3)
    phrase.gain[end:] -= random.uniform(1, 5)
    phrase.tempo[focus], phrase.tempo[focus + 1 :] = random.uniform(1.1, 1.5), random.uniform(0.85, 1)
    phrase.stress(focus)


TUNES = (high_accent, low_accent, downstep, early_focus)


class Phrase:
    """Some words between pauses. `pitch` is in semitones above the baseline, and `gain` in decibels."""

    def __init__(self, edges, pitch, classes):
        self.edges, self.pitch, self.classes = edges, pitch.copy(), classes.copy()
        self.gain, self.tempo = np.zeros(len(pitch)), np.ones(len(classes))
        self.accents = np.flatnonzero(classes >= 1)

    def stress(self, word):
        """Make a word the main stress: the word before it is less strong, and none after it has an accent.

        The tune says nothing of earlier words.
        """
        before = max(word - 1, 0)
        self.classes[:before], self.classes[before] = np.nan, np.minimum(self.classes[before], 1)
        self.classes[word], self.classes[word + 1 :] = 2, 0


def retuned(words, classes, sentences, voice, random):
    """Return one speaker's words, tracks and classes, with a tune drawn for each phrase that has an accent.

    `voice` is their `SpeakerTracks`. Other phrases stay as they are, and have no class.
    """
    frames = np.rint(np.array([(word.start_s, word.end_s) for word in words]) * FRAME_RATE).astype(int)
    semitones, decibels = 12 * np.log2(voice.f0_hz / voice.baseline_hz), voice.rms_db.copy()
    voiced = np.flatnonzero(~np.isnan(semitones))
    unbroken = np.interp(np.arange(len(semitones)), voiced, semitones[voiced])
    tempo, taught = np.ones(len(semitones)), np.full(len(words), np.nan)
    breaks = (frames[1:, 0] - frames[:-1, 1] >= PAUSE_S * FRAME_RATE) | (np.diff(sentences) != 0)
    for first, stop in pairwise([0, *np.flatnonzero(breaks) + 1, len(words)]):
        span = slice(frames[first, 0], frames[stop - 1, 1])
        edges = np.r_[frames[first:stop, 0], span.stop] - span.start
        phrase = Phrase(edges, unbroken[span], classes[first:stop])
        if not len(phrase.accents) or np.diff(edges).min() < 1 or span.stop > len(semitones):
            continue
        random.choice(TUNES)(phrase, random)
        semitones[span] += phrase.pitch - unbroken[span]
        decibels[span] += phrase.gain + DB_PER_SEMITONE * (phrase.pitch - unbroken[span])
        tempo[span], taught[first:stop] = np.repeat(phrase.tempo, np.diff(edges)), phrase.classes

    clock = np.r_[0, np.cumsum(tempo)]
    source = np.searchsorted(clock, np.arange(int(clock[-1])) + 0.5) - 1

    def moved(*seconds):
        return (
            np.interp(np.multiply(seconds, FRAME_RATE), np.arange(len(clock)), clock) / FRAME_RATE
        ).tolist()

    clock_of = dict(zip(times := {t for word in words for t in _times(word)}, moved(*times), strict=True))
    words = [
        word._replace(
            start_s=clock_of[word.start_s],
            end_s=clock_of[word.end_s],
            phones=[Phone(symbol, clock_of[start], clock_of[end]) for symbol, start, end in word.phones],
        )
        for word in words
    ]
    hertz, power = voice.baseline_hz * 2 ** (semitones / 12), 10 ** (decibels / 10)
    return words, Tracks(hertz[source], power[source]), taught


def _times(word):
    return [word.start_s, word.end_s, *(time for _, *times in word.phones for time in times)]
