"""Measure a recording in the worker that has just aligned or read it."""

from dataclasses import replace

from corpus.audio.tracks import Tracks
from corpus.prosody.words import TimedWord, measure_words
from corpus.records.passages import Recording


def with_measures(recording: Recording, tracks: Tracks | None) -> Recording:
    tokens = ((word, each.speaker or "") for each in recording.document.sentences for word in each.words)
    spoken = [
        TimedWord(token.text, timing.start_s, timing.end_s, speaker, timing.phones)
        for (token, speaker), timing in zip(tokens, recording.alignment.words, strict=True)
        if timing.start_s is not None
    ]
    return replace(recording, measures=measure_words(spoken, tracks))
