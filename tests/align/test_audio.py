import struct
import wave

import numpy as np
import pytest
from pocketsphinx import Decoder

from corpus.align.sphinx.features import LEAD_IN, mel_energies, to_cepstra
from corpus.align.sphinx.noise import suppress_noise
from corpus.audio.clips import to_int16, write_clips
from corpus.errors import EmphoraError
from corpus.records.timing import Span

RATE = 16000


def assert_same_times(alignment, reading, within_s=0.02):
    assert all(word.status == "aligned" for word in alignment.words)
    shifts = [abs(a.start_s - b.start_s) for a, b in zip(alignment.words, reading.words, strict=True)]
    assert np.quantile(shifts, 0.8) < within_s


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [
        ("a.mp3", "libmp3lame", 44100),
        ("a.m4a", "aac", 22050),
        ("a.m4b", "aac", 44100),
        ("a.flac", "flac", 96000),
        ("a.ogg", "libopus", 48000),
        ("a.wav", "pcm_s24le", 11025),
        ("http: it's [a], 100%; é.wav", "pcm_f32le", 32000),
        ("telephone.wav", "pcm_mulaw", 8000),
    ],
)
def test_every_format_gives_the_same_times(ferry, save, aligned, name, codec, rate):
    assert_same_times(aligned(save(ferry.samples, name, codec, rate), ferry.text)[1], ferry)


@pytest.mark.parametrize("gains", [[0, 1], [1, -1], [0, 0, 1, 0, 0, 0], [0.003]], ids=str)
def test_speech_is_found_on_any_channel_at_any_level(ferry, aligned, gains):
    assert_same_times(aligned(np.outer(gains, ferry.samples), ferry.text)[1], ferry)


@pytest.mark.parametrize("claimed", [0, 100_000, 0xFFFFFFFF, 50_000_000])
def test_a_header_may_lie_about_the_length(ferry, save, aligned, claimed):
    path = save(ferry.samples)
    content = path.read_bytes()
    at = content.index(b"data") + 4
    path.write_bytes(content[:at] + struct.pack("<I", claimed) + content[at + 4 :])
    alignment = aligned(path, ferry.text)[1]
    assert alignment.duration_s == len(ferry.samples) / RATE
    assert_same_times(alignment, ferry)


def test_tags_in_any_encoding_are_passed_over(ferry, save, aligned):
    path = save(ferry.samples)
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"caf\xe9"))
    assert_same_times(aligned(path, ferry.text)[1], ferry)


def test_mp3_files_joined_end_to_end_are_read_whole(ferry, lighthouse, save, aligned):
    first, second = (save(r.samples, f"{n}.mp3", "libmp3lame") for n, r in enumerate([ferry, lighthouse]))
    first.write_bytes(first.read_bytes() + second.read_bytes())
    assert all(word.status == "aligned" for word in aligned(first, ferry.text + lighthouse.text)[1].words)


@pytest.mark.parametrize("kept", [0.002, 0.3, 0.6, 0.9])
@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp3", "libmp3lame"), ("a.flac", "flac"), ("a.m4a", "aac"), ("a.wav", "pcm_s16le")]
)
def test_a_truncated_file_is_refused(ferry, save, aligned, name, codec, kept):
    path = save(ferry.samples, name, codec)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(EmphoraError, match=rf"{name}: .*truncated"):
        aligned(path, ferry.text)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b"Not a recording.\n" * 99, "not audio"), (b"#EXTM3U\n", "not audio")],
)
def test_a_file_that_is_no_recording_is_named(tmp_path, aligned, content, cause):
    (tmp_path / "a.mp3").write_bytes(content)
    with pytest.raises(EmphoraError, match=rf"a\.mp3: .*{cause}"):
        aligned(tmp_path / "a.mp3", "Some words.")


@pytest.mark.parametrize(("level", "cause"), [(0, "silent"), (2e-5, "silent"), (0.01, "no speech")])
def test_a_recording_without_speech_is_refused(aligned, ferry, level, cause):
    with pytest.raises(EmphoraError, match=cause):
        aligned(np.random.default_rng(0).normal(0, level, 10 * RATE), ferry.text)


def test_clips_hold_exactly_their_samples(ferry, save, tmp_path):
    spans = [Span(30.0, 31.5), Span(0.0, 9.0), Span(4.0, 4.5)]
    write_clips(save(ferry.samples), [(span, tmp_path / f"{span.start_s}.wav") for span in spans])
    for start_s, end_s in spans:
        with wave.open(str(tmp_path / f"{start_s}.wav")) as clip:
            samples = np.frombuffer(clip.readframes(clip.getnframes()), "<i2")
        assert np.array_equal(samples, to_int16(ferry.samples[int(start_s * RATE) : int(end_s * RATE)]))


def test_cepstra_are_those_of_pocketsphinx(ferry, tmp_path):
    samples = ferry.samples[: 5 * RATE] + np.random.default_rng(0).normal(0, 0.003, 5 * RATE).astype(
        np.float32
    )
    decoder = Decoder(lm=None, mfclogdir=str(tmp_path), loglevel="FATAL")
    decoder.set_align_text("the ferry")
    decoder.start_utt()
    decoder.process_raw(to_int16(np.pad(samples, (LEAD_IN - 1, 0), "reflect")).tobytes(), full_utt=True)
    decoder.end_utt()
    theirs = np.fromfile(next(tmp_path.glob("*.mfc")), ">f4")[1:].reshape(-1, 13)[100:490]
    energies, _ = mel_energies(np.array_split(samples, 7))
    ours = to_cepstra(np.concatenate(list(suppress_noise(energies))))[100:490]
    assert np.abs((ours - ours.mean(axis=0)) - (theirs - theirs.mean(axis=0))).mean() < 0.05
