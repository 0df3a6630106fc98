"""Cut stretches out of a recording, in one pass over it."""

import io
import wave
from collections.abc import Iterable, Iterator
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from corpus.audio.decode import Samples, describe, read_blocks
from corpus.errors import EmphoraError
from corpus.records.timing import Span


def read_spans(audio: Path, spans: Iterable[Span], rate: int) -> Iterator[Samples]:
    """The samples of each span. Spans come in the order of their starts, and may overlap."""
    return cut_spans(read_blocks(audio, rate), spans, rate, audio)


def cut_spans(
    samples: Iterable[Samples], spans: Iterable[Span], rate: int, audio: object = "the recording"
) -> Iterator[Samples]:
    """Do as `read_spans` does, with blocks of samples. `audio` names them in a message."""
    blocks = iter(samples)
    held: list[Samples] = []
    held_from = held_to = 0
    for span in spans:
        first, last = (max(0, round(seconds * rate)) for seconds in span)
        while True:
            while held and held_from + len(held[0]) <= first:
                held_from += len(held.pop(0))
            if held_to >= last or (block := next(blocks, None)) is None:
                break
            held.append(block)
            held_to += len(block)
        if not held and last > first:
            raise EmphoraError(
                f"{audio}: ends at {held_to / rate:.2f} s, before a clip at {span.start_s:.2f} s. "
                "Is it the recording that was aligned?"
            )
        yield np.concatenate(held or [np.empty(0, np.float32)])[first - held_from : last - held_from]


def to_int16(samples: Samples) -> NDArray[np.int16]:
    return np.clip(np.rint(samples * 32768), -32768, 32767).astype("<i2")


def resampled(samples: Samples, rate: int, new_rate: int) -> Samples:
    if not len(samples):
        return samples
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples)[None], format="flt", layout="mono")
    frame.rate = rate
    resampler = av.AudioResampler(rate=new_rate)
    frames = [*resampler.resample(frame), *resampler.resample(None)]
    return np.concatenate([samples[:0], *(each.to_ndarray()[0] for each in frames)], dtype=np.float32)


def as_wav(samples: Samples, rate: int) -> bytes:
    """A mono 16-bit WAV file."""
    file = io.BytesIO()
    with wave.open(file, "wb") as clip:
        clip.setparams((1, 2, rate, len(samples), "NONE", "not compressed"))
        clip.writeframes(to_int16(samples).tobytes())
    return file.getvalue()


def write_clips(audio: Path, clips: Iterable[tuple[Span, Path]]) -> None:
    """Write each span as a WAV file, at the recording's own rate."""
    rate = describe(audio).rate
    ordered = sorted(clips)
    spans = (span for span, _ in ordered)
    for (_, path), samples in zip(ordered, read_spans(audio, spans, rate), strict=True):
        path.write_bytes(as_wav(samples, rate))
