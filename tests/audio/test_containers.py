"""Video and rarer containers, whose times are those that a player shows."""

from fractions import Fraction

import av
import numpy as np
import pytest
import soundfile

from corpus.audio.clips import read_spans
from corpus.audio.decode import describe, read_blocks
from corpus.audio.seeking import open_tape
from corpus.audio.sound import sound_digest
from corpus.books.files import find_files
from corpus.books.pairing import pair_files
from corpus.records.report import Fate, Report
from corpus.records.timing import Span

RATE = 48000
TONE = (0.5 * np.sin(2 * np.pi * 440 * np.arange(RATE) / RATE)).astype(np.float32)


def write_video(path, picture_codec, sound_codec, starts_s):
    """Six seconds of picture. The sound is a second of silence, then one of tone, and so on."""
    with av.open(str(path), "w") as container:
        picture = container.add_stream(picture_codec, rate=25, width=32, height=32)
        sound = container.add_stream(sound_codec, rate=RATE, layout="mono", bit_rate=64000)
        packets = []
        for number in range(150):
            frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))
            frame.pts = number
            packets += picture.encode(frame)
        for number, start_s in enumerate(starts_s):
            frame = av.AudioFrame.from_ndarray(TONE[None] * (number % 2), "flt", "mono")
            frame.rate, frame.time_base, frame.pts = RATE, Fraction(1, RATE), round(start_s * RATE)
            packets += sound.encode(frame)
        packets += [*picture.encode(None), *sound.encode(None)]
        container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def onset_s(samples, rate):
    return (np.abs(samples) > 0.25).argmax() / rate


@pytest.mark.parametrize("delay_s", [0, 1.5])
@pytest.mark.parametrize(
    ("name", "picture", "sound"),
    [
        ("a.mp4", "mpeg4", "aac"),
        ("a.mov", "mpeg4", "pcm_s16le"),
        ("a.mkv", "mpeg4", "flac"),
        ("a.webm", "libvpx", "libopus"),
        ("a.ts", "mpeg2video", "mp2"),
    ],
)
def test_every_reader_finds_a_sound_where_a_player_does(tmp_path, name, picture, sound, delay_s):
    path = write_video(tmp_path / name, picture, sound, [delay_s, delay_s + 1, delay_s + 2])
    whole = np.concatenate(list(read_blocks(path, 16000)))
    assert onset_s(whole, 16000) == pytest.approx(delay_s + 1, abs=0.012)
    (clip,) = read_spans(path, [Span(delay_s + 0.5, delay_s + 1.5)], RATE)
    tape = open_tape(path, len(whole) / 16000)
    played = tape.read(round((delay_s + 0.5) * RATE), round((delay_s + 1.5) * RATE))
    tape.close()
    assert (
        onset_s(played, RATE) == pytest.approx(onset_s(clip, RATE), abs=1e-4) == pytest.approx(0.5, abs=0.012)
    )
    assert sound_digest(path) and describe(path).delay_s == pytest.approx(delay_s, abs=0.03)


def test_a_stop_in_a_video_s_sound_counts_as_silence(tmp_path):
    path = write_video(tmp_path / "a.mkv", "mpeg4", "pcm_s16le", [0, 3])
    assert onset_s(np.concatenate(list(read_blocks(path, 16000))), 16000) == pytest.approx(3, abs=0.002)


def test_a_sphere_file_has_the_sound_of_its_wav_file(tmp_path):
    whole = (TONE * 32768).astype(np.int16)
    soundfile.write(tmp_path / "a.sph", whole, RATE, format="NIST")
    soundfile.write(tmp_path / "a.wav", whole, RATE)
    assert sound_digest(tmp_path / "a.sph") == sound_digest(tmp_path / "a.wav") is not None


def test_a_video_gives_way_to_the_audio_file_made_from_it(tmp_path):
    for name in ("a.mp4", "a.wav", "a.txt", "b.mov", "b.txt", "video/c.mp4", "wav/c.wav", "txt/c.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    report = Report()
    pairs = pair_files(find_files(tmp_path, report), report)
    assert [pair.audio.name for pair in pairs] == ["a.wav", "b.mov", "c.wav"]
    assert [each.reason for each in report.having(Fate.UNPAIRED)] == [
        "a.wav was read in its place",
        "c.wav was read in its place",
    ]
    assert [pair.audio.name for pair in pair_files(find_files(tmp_path / "a.mp4", report), report)] == [
        "a.mp4"
    ]
