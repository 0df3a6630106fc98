"""Where words start and end on TIMIT, at pauses above all, as recorded and when the sound is spoilt.

EMPHORA_DATA=... python benchmarks/boundaries.py
"""

import os
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import soundfile
from alignment_scores import timit_errors
from scipy.signal import fftconvolve

from corpus.align import aligner
from corpus.align.recording import align_recording
from corpus.formats.texts import read_document
from corpus.text.lexicon import Lexicon

TIMIT = Path(os.environ["EMPHORA_DATA"]) / "timit"
PAUSE_S = 0.1
chance = np.random.default_rng(0)


def noisy(samples):
    return samples + chance.normal(0, samples.std() * 10 ** (-15 / 20), len(samples))


def reverberant(samples):
    """A tail that falls by 60 dB in 0.4 s, with a quarter of the direct sound's energy."""
    tail = chance.normal(size=8000) * 10 ** (-3 * np.arange(8000) / 6400)
    return fftconvolve(samples, np.append(1, tail / 2 / np.linalg.norm(tail)))[: len(samples)]


SOUNDS = {
    "as recorded": (np.array, "wav"),
    "as MP3": (np.array, "mp3"),
    "reverberant": (reverberant, "wav"),
    "white noise 15 dB below": (noisy, "wav"),
}


def sentence_errors(audio, heard):
    """A row for each word: the errors of its start and end, and whether people found a pause beside each."""
    boundaries = TIMIT / "boundaries" / audio.parent.name / f"{audio.stem}.wrd"
    document = read_document(audio.with_suffix(".txt"))
    alignment = align_recording(heard, document, Lexicon())
    errors = np.reshape(timit_errors(boundaries, document, alignment), (-1, 2))
    theirs = np.array([(word.start_s, word.end_s) for word in alignment.words], float) - errors
    pauses = np.concatenate([[True], theirs[1:, 0] - theirs[:-1, 1] >= PAUSE_S, [True]])
    return np.column_stack([1000 * errors, pauses[:-1], pauses[1:]])


def summary(sentences):
    rows = np.concatenate(sentences)
    rows = rows[np.isfinite(rows[:, 0])]
    starts, ends = (np.median(rows[rows[:, 2 + side] == 1, side]) for side in (0, 1))
    return (
        f"mean {abs(rows[:, :2]).mean():.1f} ms; median after a pause {starts:+.0f}, before one {ends:+.0f}"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name, (spoil, suffix) in SOUNDS.items():
            finished, unmoved = [], []
            for audio in sorted(TIMIT.glob("speech/*/*.flac")):
                samples, rate = soundfile.read(audio)
                soundfile.write(heard := Path(folder) / f"heard.{suffix}", spoil(samples), rate)
                finished.append(sentence_errors(audio, heard))
                with patch.object(aligner, "move_to_landmarks", lambda alignment, *_, **__: alignment):
                    unmoved.append(sentence_errors(audio, heard))
            print(f"{name}: {summary(finished)} (without landmarks: {summary(unmoved)})")
