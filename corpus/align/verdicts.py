"""From settled phones to what is stored: a status, a confidence and times for each word."""

from collections.abc import Sequence

import numpy as np

from corpus.align.boundaries import settle
from corpus.align.compiled import Doubles
from corpus.align.features import FRAME_RATE
from corpus.align.model import PHONES, SILENCE, SPOKEN_NOISE
from corpus.align.script import UNREADABLE, Script
from corpus.align.speech import Placed, Speech
from corpus.text.document import Pronunciation
from corpus.timing import AlignedWord, Phone, Span, Status

from typing import NamedTuple
class Settled(NamedTuple):
    starts: Doubles
    ends: Doubles
    margins: Doubles
TRUSTED_FROM = 0.5
UNSPOKEN = AlignedWord(Status.UNSPOKEN, 0.0)


def judge_words(
    script: Script, pronunciations: Sequence[Pronunciation], placed: Sequence[Placed], speech: Speech
) -> list[AlignedWord]:
    settled = Settled(*map(np.concatenate, zip(*((u.state_edges[:-1:3][u.in_word], u.state_edges[3::3][u.in_word], u.margins[u.in_word]) for u in settle(speech, script, placed)))))
    slots = np.array([slot for word in placed for slot in word.slots])
    firsts = np.cumsum([0, *(len(word.slots) for word in placed)])
    readings = np.searchsorted(script.first_slot, slots[firsts[:-1]]).tolist()
    confidences = confidence(settled, firsts, placed, speech, script).round(3).tolist()
    symbols = [PHONES[phone] for phone in np.where(slots < 0, SILENCE, script.phones[slots]).tolist()]
    phones = list(map(Phone, symbols, _seconds(settled.starts), _seconds(settled.ends)))
    words = [UNSPOKEN] * len(script.first_reading)
    for word, first, reading, sureness in zip(placed, firsts.tolist(), readings, confidences, strict=False):
        own, pronunciation = phones[first : first + len(word.slots)], pronunciations[reading]
        start_s, end_s = own[0].start_s, own[-1].end_s
        if pronunciation is UNREADABLE:
            words[word.word] = AlignedWord(Status.DOUBTFUL, 0.0, start_s, end_s, guessed=True)
            continue
        status = Status.ALIGNED if sureness >= TRUSTED_FROM else Status.DOUBTFUL
        spoken = tuple(phone for phone in own if phone.symbol != "SIL")
        words[word.word] = AlignedWord(
            status, sureness, start_s, end_s, pronunciation.spoken, spoken, pronunciation.guessed
        )
    return words


def confidence(settled: Settled, firsts: np.ndarray, *_) -> Doubles:
    margins = np.add.reduceat(settled.margins, firsts[:-1])
    frames = np.add.reduceat(settled.ends - settled.starts, firsts[:-1])
    return 1 / (1 + np.exp(-2 * (margins / frames + 3)))


def unmatched_speech(speech: Speech, placed: Sequence[Placed], words: Sequence[AlignedWord]) -> list[Span]:
    spans = []
    starts = [0, *(word.end for word in placed)]
    ends = [*(word.start for word in placed), speech.length]
    for start, end in zip(starts, ends, strict=True):
        if end - start < 10:
            continue
        heard = speech.heard[start:end]
        talking = np.flatnonzero((speech.sound(start, end) > 2) & (heard != SILENCE) & (heard > SPOKEN_NOISE))
        for stretch in np.split(talking, np.flatnonzero(np.diff(talking) > 50) + 1):
            if len(stretch) >= 10:
                spans.append(Span((start + stretch[0]) / FRAME_RATE, (start + stretch[-1] + 1) / FRAME_RATE))
    return spans


def _seconds(frames: Doubles) -> list[float]:
    seconds: list[float] = (frames / FRAME_RATE).round(3).tolist()
    return seconds
