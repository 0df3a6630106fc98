"""Read any stretch of a recording, with the very samples that decoding it from its start gives."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import av
import numpy as np

from corpus.audio.clips import to_int16
from corpus.audio.decode import Samples, describe, mix, open_container, read_channels
from corpus.errors import EmphoraError

# Decoders need a run-up: an MP3 frame borrows bits from those before it.
_RUN_UP_S = 1.0
_AGREEMENT_S = 0.002
# Other containers round their timestamps, as Matroska does to a millisecond, or only estimate them.
_EXACT_CLOCKS = ("aac", "aiff", "au", "caf", "flac", "mov,mp4,m4a,3gp,3g2,mj2", "mp3", "ogg", "w64", "wav")


class Tape(Protocol):
    """Random access to a recording's samples, at its own rate. It is not thread-safe."""

    rate: int

    def read_channels(self, first: int, last: int) -> Samples:
        """Return [sample, channel]: fewer samples, or none, where the recording ends before `last`."""

    def read(self, first: int, last: int) -> Samples:
        """Return the same stretch in mono."""
        return mix(self.read_channels(first, last))

    def close(self) -> None: ...


def open_tape(path: Path, duration_s: float) -> Tape:
    """`duration_s` is the length that decoding the whole recording gave.

    The corpus's times count decoded samples, and seeking counts packets. Where both come to the same
    length, no packet was lost and seeking is exact. Any other file is decoded from its start, once.
    """
    header = describe(path)
    rate = header.rate
    if header.tracks or header.delay_s:
        return _Unwound(path, rate)
    seeking = _Seeking(path, rate)
    if seeking.ends_at(duration_s):
        return seeking
    seeking.close()
    return _Unwound(path, rate)


class _Seeking(Tape):
    """A tape that seeks in the file.

    FFmpeg counts an MP3's frames to do so, where a browser only estimates.
    """

    def __init__(self, path: Path, rate: int) -> None:
        self.rate = rate
        self._path, self._container = path, open_container(path)
        self._stream = _stream(self._container)
        self._origin_s = 0.0

    def ends_at(self, duration_s: float) -> bool:
        if self._stream.codec_context.name == "vorbis":  # its timestamps wander, and come right at the end
            return False
        if self._container.format.name not in _EXACT_CLOCKS:
            return False
        end = 0
        try:
            opening = next(self._container.decode(self._stream), None)
            self._origin_s = (opening and opening.time) or 0
            for start, samples in self._frames(round(duration_s * self.rate)):
                end = start + len(samples)
                if end > (duration_s + _RUN_UP_S) * self.rate:
                    break
        except (av.FFmpegError, ValueError):
            return False
        return abs(end / self.rate - duration_s) < _AGREEMENT_S

    def read_channels(self, first: int, last: int) -> Samples:
        try:
            return self._read(first, last)
        except av.FFmpegError:
            raise EmphoraError(
                f"{self._path}: damaged near {first / self.rate:.0f} s. Copy or download it again."
            ) from None

    def close(self) -> None:
        self._container.close()

    def _read(self, first: int, last: int) -> Samples:
        stretch, filled = np.zeros((last - first, self._stream.codec_context.channels), np.float32), 0
        for start, samples in self._frames(first):
            wanted = samples[max(first - start, 0) : max(last - start, 0)]
            if len(wanted):
                filled = max(start - first, 0) + len(wanted)
                stretch[filled - len(wanted) : filled] = wanted
            if start + len(samples) >= last:
                break
        return stretch[:filled]

    def _frames(self, first: int) -> Iterator[tuple[int, Samples]]:
        """Decoded frames from a little before a sample, each with the number of its own first sample."""
        from_s = first / self.rate - _RUN_UP_S
        if from_s <= 0:
            with open_container(self._path) as fresh:  # not every format can seek back to its lead-in
                yield from self._placed(fresh.decode(_stream(fresh)))
            return
        assert self._stream.time_base
        self._container.seek(int((self._origin_s + from_s) / self._stream.time_base), stream=self._stream)
        yield from self._placed(self._container.decode(self._stream))

    def _placed(self, frames: Iterator[av.AudioFrame]) -> Iterator[tuple[int, Samples]]:
        to_float = av.AudioResampler(format="flt")
        for frame in frames:
            if frame.time is None:
                return
            start = round((frame.time - self._origin_s) * self.rate)
            for each in to_float.resample(frame):
                yield start, each.to_ndarray().astype(np.float32, copy=False).reshape(each.samples, -1)


class _Unwound(Tape):
    """A tape that decodes from the start, as far as is needed, into an anonymous temporary file."""

    def __init__(self, path: Path, rate: int) -> None:
        self.rate = rate
        self._blocks = read_channels(path, rate)
        self._channels, self._length = 1, 0
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lasts until `close`)

    def read_channels(self, first: int, last: int) -> Samples:
        self._file.seek(0, 2)
        while self._length < last and (block := next(self._blocks, None)) is not None:
            self._file.write(to_int16(block).tobytes())
            self._channels, self._length = block.shape[1], self._length + len(block)
        width = 2 * self._channels
        self._file.seek(width * first)
        samples = np.frombuffer(self._file.read(width * (last - first)), "<i2").astype(np.float32)
        samples /= 32768
        return samples.reshape(-1, self._channels)

    def close(self) -> None:
        self._file.close()


def _stream(container: av.container.InputContainer) -> av.AudioStream:
    stream = container.streams.best("audio")
    assert isinstance(stream, av.AudioStream)
    return stream
