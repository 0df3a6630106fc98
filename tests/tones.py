"""Made-up sound in which every moment can be told from every other."""

from dataclasses import replace
from functools import cache

import av
import numpy as np
import soundfile

from corpus.audio.decode import read_blocks
from corpus.ingest.demo import RECORDINGS
from corpus.records.revisions import revision
from corpus.support.hashing import digest

RATE = 16000
TEXT = "We saw _very_ little whale. It was a grey morning.\n\nNobody spoke of it again."
OPENING, OPENING_S = "The ferry left at seven, and Mrs. Alder was the only passenger on deck.", 5.2


def pitch_of(index):
    return 120 + 15 * index


def tones(edges):
    """A tone of `pitch_of(index)` between each edge and the next."""
    times = np.arange(round(edges[-1] * RATE)) / RATE
    hertz = pitch_of(np.searchsorted(edges, times, "right") - 1)
    return 0.3 * np.sin(2 * np.pi * np.cumsum(hertz) / RATE)


def noise(seconds, rate):
    """It never repeats. Its second half is far quieter, so that a variable bit rate does vary."""
    samples = np.random.default_rng(0).uniform(-0.3, 0.3, seconds * rate).astype(np.float32)
    samples = (samples + np.roll(samples, 1) + np.roll(samples, 2)) / 2
    samples[len(samples) // 2 :] /= 30
    return samples


def encode(path, samples, rate, codec, **options):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate, options, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])


@cache
def _opening():
    return np.concatenate(list(read_blocks(RECORDINGS / "1-the-ferry.opus", RATE)))[: round(OPENING_S * RATE)]


def write_opening(path, take=0):
    """The demo's first sentence, `OPENING`. Each `take` is another recording of it, to the same times."""
    samples = np.rint(_opening() * 30000).astype(np.int16)
    samples[:2] = divmod(take, 100)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".mp3":
        encode(path, _opening() * np.float32(0.9 - take / 100), RATE, "libmp3lame")
    else:
        soundfile.write(path, samples, RATE)
    return path


def write_take(source, path, take):
    """Write a demo recording and its text again, with one sample changed so that it is not a copy."""
    samples, rate = soundfile.read(source, dtype="int16")
    samples[0] = 1 + take
    soundfile.write(path, samples, rate)
    path.with_suffix(".txt").write_bytes(source.with_suffix(".txt").read_bytes())


def with_audio(recording, path):
    passage = replace(recording.passage, audio=path, revision=revision(digest(path)))
    return replace(recording, passage=passage)
