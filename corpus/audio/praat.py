"""How Praat reads recordings, where that differs from FFmpeg, whose times the corpus keeps."""

import re
import wave
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from corpus.audio.clips import to_int16
from corpus.audio.decode import describe, open_container, read_blocks

# By a file's first four bytes, the codecs that every Praat reads sample for sample as FFmpeg does.
# Ogg and Opus are not among them, since only later versions of Praat open those.
_READ_ALIKE = {
    b"RIFF": {"pcm_u8", "pcm_s16le", "pcm_s24le", "pcm_s32le", "pcm_f32le", "pcm_f64le"},
    b"FORM": {"pcm_s16be", "pcm_s24be", "pcm_s32be"},
    b"fLaC": {"flac"},
}
SUFFIXES_READ_ALIKE = (".wav", ".aif", ".aiff", ".flac")  # for a recording that cannot be looked into
_WAV_SAMPLES = 2**30 - 64  # 2 GB of 16-bit samples, which a WAV header can state even as a signed number

# Praat decodes every frame of an MP3, the header frame too, and drops this many samples from the start
# whatever that header says. FFmpeg skips the header frame, and drops the encoder's delay that it states.
_PRAAT_DROPS = 625
_GRANULE = 576  # a frame has one granule of samples below 32 kHz, and two from there up
_HEADER_FRAME = re.compile(rb"\xff[\xe0-\xff].{4}\0{7,32}(Xing|Info|VBRI)", re.DOTALL)
_LONGEST_FRAME = 1441
_OPENING_FRAMES = 32


class Mp3Timing(NamedTuple):
    """How much later Praat plays a sound than FFmpeg does, and the lengths that Praat may give the file."""

    rate: int
    delay: int
    lengths: tuple[int, int]


def praat_reads_alike(path: Path) -> bool:
    """Tell whether Praat opens this recording and finds every sound at the same time as we do."""
    header = describe(path)
    with path.open("rb") as file:
        codecs = _READ_ALIKE.get(file.read(4), set())
    if not codecs or header.understated or not header.claimed_duration_s:
        return False
    with open_container(path) as container:
        return container.streams.audio[0].codec_context.name in codecs


def write_wav(recording: Path, target: Path, duration_s: float) -> None:
    """Write the recording as a mono 16-bit WAV file, at its own rate unless that would be too large."""
    rate = describe(recording).rate
    while duration_s * rate > _WAV_SAMPLES:
        rate //= 2
    with target.open("wb") as file, wave.open(file, "wb") as wav:
        wav.setparams((1, 2, rate, 0, "NONE", "not compressed"))
        for block in read_blocks(recording, rate):
            wav.writeframesraw(to_int16(block).tobytes())


def delay_of_grid(recording: Path, end_s: float) -> float | None:
    """Return by how many seconds a TextGrid's times are late, if it was made in Praat on this MP3.

    Praat ends a grid where it ends the sound, to the sample, and no other decoder gives that length.
    """
    rate = describe(recording).rate
    length = round(end_s * rate)
    if (length + _PRAAT_DROPS) % _GRANULE:  # most other grids are told without reading the whole file
        return None
    timing = mp3_timing(recording)
    return timing.delay / rate if timing and length in timing.lengths else None


def mp3_timing(path: Path) -> Mp3Timing | None:
    """Work out from its frames how Praat decodes an MP3. Return None for any other format."""
    with open_container(path) as container:
        if container.format.name != "mp3":
            return None
        stream = container.streams.audio[0]
        packets = (packet for packet in container.demux(stream) if packet.size)
        opening = list(islice(packets, _OPENING_FRAMES))
        if not opening or not stream.time_base:
            return None
        rate, frames = stream.codec_context.rate, len(opening) + sum(1 for _ in packets)
        encoder_delay = round((stream.start_time or 0) * stream.time_base * rate)
        header = _header_frame(path, opening[0].pos or 0)
        lost = _undecodable(header, [bytes(packet) for packet in opening])
    frame = _GRANULE if rate < 32000 else 2 * _GRANULE
    length = (bool(header) + frames) * frame - _PRAAT_DROPS
    delay = (bool(header) - lost) * frame + encoder_delay - _PRAAT_DROPS
    # Praat misses the last frame unless something, such as a tag, follows it.
    return Mp3Timing(rate, delay, (length - frame, length))


def _header_frame(path: Path, audio_start: int) -> bytes:
    """Return the Xing, Info or VBRI frame that stands before the audio, or nothing."""
    with path.open("rb") as file:
        start = file.seek(max(audio_start - _LONGEST_FRAME, 0))
        before = file.read(audio_start - start)
    return before[found.start() :] if (found := _HEADER_FRAME.search(before)) else b""


def _undecodable(header: bytes, frames: list[bytes]) -> int:
    """Count the opening frames whose data began before the file does, as in an MP3 cut from a longer one.

    FFmpeg plays silence in their place, and Praat leaves them out.
    """
    if header and _reservoir(header)[1] >= _reservoir(frames[0])[0]:
        return 0
    held = 0
    for count, frame in enumerate(frames):
        borrowed, size = _reservoir(frame)
        if borrowed <= held:
            return count
        held += size
    return len(frames)


def _reservoir(frame: bytes) -> tuple[int, int]:
    """Return how many bytes of a frame's data lie in earlier frames, and how many bytes of data it holds."""
    bits = int.from_bytes(frame[:4])
    mpeg_1, has_checksum, mono = bits >> 19 & 1, not bits >> 16 & 1, bits >> 6 & 3 == 3
    start = 6 if has_checksum else 4
    borrowed = int.from_bytes(frame[start : start + 2]) >> (7 if mpeg_1 else 8)
    side_information = (17 if mono else 32) if mpeg_1 else (9 if mono else 17)
    return borrowed, len(frame) - start - side_information
