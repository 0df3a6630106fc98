"""A passage's recording: any stretch of it, provided that it is still the one that was aligned."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpus.audio import formants, spectrogram, tracks
from corpus.audio.clips import as_wav, resampled
from corpus.audio.decode import Samples
from corpus.audio.fingerprint import Fingerprint, check_recording, file_version
from corpus.audio.seeking import Tape, open_tape
from corpus.browse.excerpts import ShownSentence, passage_details
from corpus.db.connection import Connection, reading, scalar
from corpus.db.measures import read_shown_baselines
from corpus.db.standing import shown_recording
from corpus.errors import EmphoraError, UsageError
from corpus.prosody.speech import Baselines
from corpus.prosody.words import TimedWord, speakers_tracks
from corpus.records.timing import Span

LONGEST_STRETCH_S = 300
CONTEXT_S = 10  # to either side of a sentence, to tell which channel its speaker is on
_LATEST_S = 1e7
_KEPT_OPEN = 8
_FORMANT_MARGIN_S = 0.05
_CEILING_FRAMES = 60


class Playback:
    """An open recording, read at the times that the corpus has for its words. Any thread may use it."""

    def __init__(self, tape: Tape) -> None:
        self.rate = tape.rate
        self._tape, self._lock = tape, threading.Lock()

    def __del__(self) -> None:
        self._tape.close()

    def samples(self, start_s: float, end_s: float) -> Samples:
        """Return mono samples at `rate`, fewer or none if the recording ends first."""
        _check_stretch(start_s, end_s)
        with self._lock:
            return self._tape.read(round(start_s * self.rate), round(end_s * self.rate))

    def wav(self, start_s: float, end_s: float) -> bytes:
        return as_wav(self.samples(start_s, end_s), self.rate)

    def spectrogram(self, start_s: float, end_s: float) -> NDArray[np.uint8]:
        """Return a picture's rows, from 8 kHz down to 0: 0 is the loudest shade, and 255 silence."""
        return spectrogram.spectrogram(self._at_rate(start_s, end_s, spectrogram.RATE))

    def formants(self, times_s: Sequence[float], ceiling_hz: float | None = None) -> list[list[float]]:
        """Return F1 to F3 in Hz at each of some rising times. The default ceiling suits the voice there."""
        if not times_s:
            return []
        start_s = max(times_s[0] - _FORMANT_MARGIN_S, 0)
        samples = self._at_rate(start_s, times_s[-1] + _FORMANT_MARGIN_S, formants.RATE)
        frames = formants.cut_frames(samples, np.subtract(times_s, start_s))
        ceiling_hz = ceiling_hz or formants.choose_ceiling(
            frames[:: len(frames) // _CEILING_FRAMES + 1, None]
        )
        found: list[list[float]] = formants.formants_of(frames, ceiling_hz).tolist()
        return found

    def _at_rate(self, start_s: float, end_s: float, rate: int) -> Samples:
        """Return the samples of the whole stretch, with silence after the recording's end."""
        samples, size = (
            resampled(self.samples(start_s, end_s), self.rate, rate),
            round((end_s - start_s) * rate),
        )
        return np.pad(samples[:size], (0, max(size - len(samples), 0)))

    def pitch(
        self,
        start_s: float,
        end_s: float,
        words: Sequence[TimedWord] = (),
        speaker: str = "",
        baselines: Baselines | None = None,
    ) -> tuple[list[float], list[float]]:
        """Return times, and the pitch at each in Hz: NaN where it is unvoiced.

        Given everyone's words within `CONTEXT_S` of the stretch, it is the pitch on `speaker`'s own channel,
        and within their range if that is among the `baselines`.
        """
        _check_stretch(start_s, end_s)
        before = int(min(CONTEXT_S, start_s) * tracks.FRAME_RATE) if words else 0  # frames
        from_s, to_s = start_s - before / tracks.FRAME_RATE, end_s + (CONTEXT_S if words else 0)
        with self._lock:
            channels = self._tape.read_channels(round(from_s * self.rate), round(to_s * self.rate))
        block = np.stack([resampled(each, self.rate, tracks.RATE) for each in channels.T], axis=1)
        shifted = [
            word._replace(start_s=word.start_s - from_s, end_s=word.end_s - from_s)
            for word in words
            if word.start_s is not None and word.end_s is not None
        ]
        heard = tracks.track_channels(lambda: [block])
        own = speakers_tracks(shifted, heard, baselines).get(speaker) or heard.row(tracks.MIX)
        hertz = own.f0_hz[before : before + round((end_s - start_s) * tracks.FRAME_RATE)].tolist()
        return [start_s + (frame + 0.5) / tracks.FRAME_RATE for frame in range(len(hertz))], hertz


def _check_stretch(start_s: float, end_s: float) -> None:
    if not 0 <= start_s <= end_s < _LATEST_S:
        raise UsageError("a stretch needs a start and a later end, in seconds from 0")
    if end_s - start_s > LONGEST_STRETCH_S:
        raise UsageError(f"a stretch may last {LONGEST_STRETCH_S} s at most")


def sentence_pitch(
    connection: Connection, sentence: ShownSentence, span: Span, run: str | None = None
) -> tuple[list[float], list[float]]:
    """Return what `Playback.pitch` does, for the speaker of a sentence that lies within `span`."""
    with reading(connection, run):
        rows = connection.execute(
            """
            select sentence_id, word, start_s, end_s, coalesce(speaker_label, '') from words
            where passage_id = %s and end_s > %s and start_s < %s
            """,
            [sentence.passage_id, span.start_s - CONTEXT_S, span.end_s + CONTEXT_S],
        ).fetchall()
        baselines = read_shown_baselines(connection, [sentence.passage_id])
    speaker = next((row[-1] for row in rows if row[0] == sentence.id), "")
    words = [TimedWord(*row[1:]) for row in rows]
    return open_audio(connection, sentence.passage_id, run).pitch(*span, words, speaker, *baselines.values())


def sentence_formants(
    connection: Connection, sentence: ShownSentence, times_s: Sequence[float], run: str | None = None
) -> list[list[float]]:
    """Return what `Playback.formants` does, under the ceiling that the speaker was measured with, if any."""
    with reading(connection, run):
        query = "select max(formant_ceiling_hz) from phones where passage_id = %s and sentence_id = %s"
        ceiling_hz = scalar(connection, query, sentence.passage_id, sentence.id)
    return open_audio(connection, sentence.passage_id, run).formants(times_s, ceiling_hz)


def open_audio(connection: Connection, passage_id: int, run: str | None = None) -> Playback:
    with reading(connection, run):
        passage = passage_details(connection, passage_id)
        known = shown_recording(connection, passage_id)
    if not passage["audio"]:
        raise EmphoraError(f"{passage['passage']} was imported without a recording, so it cannot be played.")
    path = Path(passage["audio"])
    check_recording(path, Fingerprint(*known) if known else None)
    return _audio(path, file_version(path), passage["duration_s"])


@lru_cache(maxsize=_KEPT_OPEN)
def _audio(path: Path, version: tuple[int, ...], duration_s: float) -> Playback:
    return Playback(open_tape(path, duration_s))
