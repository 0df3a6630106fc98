"""Made-up sound in which every moment can be told from every other."""

from dataclasses import replace

import av
import numpy as np

from corpus.intake.files import digest, revision

RATE = 16000
TEXT = "We saw _very_ little whale. It was a grey morning.\n\nNobody spoke of it again."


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


def with_audio(recording, path):
    passage = replace(recording.passage, audio=path, revision=revision(digest(path)))
    return replace(recording, passage=passage)
