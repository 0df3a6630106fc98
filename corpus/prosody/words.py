"""The features of a recording's words. They depend on nothing outside that recording."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpus.audio.tracks import MIX, Tracks, read_tracks
from corpus.prosody.channels import own_channels
from corpus.prosody.contours import measure_contours
from corpus.prosody.durations import measure_durations
from corpus.prosody.features import FEATURES, NAMES
from corpus.prosody.speech import Baselines, SpokenRows
from corpus.prosody.turns import measure_turns
from corpus.records.timing import Phone

Measures = NDArray[np.float32]


class TimedWord(NamedTuple):
    """A word to measure. Its `text` serves only to estimate its usual duration where it has no phones."""

    text: str
    start_s: float | None
    end_s: float | None
    speaker: Hashable = ""
    phones: Sequence[Phone] = ()


def measure_words(
    words: Sequence[TimedWord], audio: Path | Tracks | None = None, *, baselines: Baselines | None = None
) -> Measures:
    """Return a row per word, in the order given, and a column per feature. NaN stands for no value.

    `baselines` receives what is usual for each speaker. Passed again, with some of the words or with other
    times, it holds those values fixed.
    """
    measures = np.full((len(words), len(NAMES)), np.nan, np.float32)
    speech, rows = _speech(words, baselines)
    if not rows:
        return measures
    columns = measure_turns(speech) | measure_durations(speech)
    tracks = audio if isinstance(audio, Tracks | None) else read_tracks(audio)
    if tracks is not None:
        columns |= measure_contours(speech, tracks, columns["overlap"])
    for feature in FEATURES:
        if feature.compute and (tracks is not None or feature.needs != "audio"):
            columns[feature.name] = feature.compute(speech, columns, tracks)
    unknown = np.full(len(rows), np.nan)
    measures[rows] = np.array([columns.get(name, unknown) for name in NAMES]).T
    return measures


def tracks_of_speaker(words: Sequence[TimedWord], tracks: Tracks, speaker: Hashable) -> Tracks:
    """Return the tracks on which `measure_words` measures this speaker: their own channel's, or the mix's."""
    speech, _ = _speech(words)
    row = dict(zip(speech.speaker_names, own_channels(speech, tracks), strict=True)).get(speaker, MIX)
    return Tracks(*(each[row] for each in tracks.rows()))


def _speech(words: Sequence[TimedWord], baselines: Baselines | None = None) -> tuple[SpokenRows, list[int]]:
    """Arrange the words that have times as columns, and return their places among all the words too."""
    starts, ends = np.array([(word.start_s, word.end_s) for word in words], np.float64).reshape(-1, 2).T
    timed = np.flatnonzero(np.isfinite(starts) & np.isfinite(ends))
    numbers: dict[Hashable, int] = {}
    labels = [words[row].speaker for row in timed.tolist()]
    speakers = np.array([numbers.setdefault(label, len(numbers)) for label in labels], np.int64)
    order = np.lexsort((ends[timed], starts[timed], speakers))
    rows = timed[order].tolist()
    ordered = [words[row] for row in rows]
    phones = [phone for word in ordered for phone in word.phones]
    speech = SpokenRows(
        texts=[word.text for word in ordered],
        starts=starts[rows],
        ends=np.maximum(starts, ends)[rows],
        speakers=speakers[order],
        speaker_names=list(numbers),
        pronunciations=[[symbol for symbol, _, _ in word.phones] for word in ordered],
        phone_durations=np.array([max(end - start, 0) for _, start, end in phones], np.float64),
        baselines=baselines,
    )
    return speech, rows
