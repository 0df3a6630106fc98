"""Any stretch of a recording holds the samples that the aligner heard at those times."""

import numpy as np
import pytest
import soundfile
from tones import encode, noise

from corpus.audio.decode import read_blocks
from corpus.audio.seeking import open_tape

RATE = 16000
CODECS = {
    "mp3": "libmp3lame",
    "m4a": "aac",
    "aac": "aac",
    "flac": "flac",
    "wav": "pcm_s24le",
    "opus": "libopus",
}


def check(path, rate=RATE, claimed_s=None):
    whole = np.concatenate(list(read_blocks(path, rate)))
    tape = open_tape(path, claimed_s or len(whole) / rate)
    for first in (9 * rate + 7, 0, len(whole) - rate // 4, 100, 5 * rate + 333, len(whole) + rate):
        found, expected = tape.read(first, first + rate // 2), whole[first : first + rate // 2]
        assert len(found) == len(expected)
        # AAC fills some bands with noise of the decoder's own; a shift of one sample is far worse.
        assert np.square(found - expected).sum() <= 0.1 * np.square(expected).sum()
    tape.close()


@pytest.mark.parametrize("suffix", CODECS)
def test_each_format_is_cut_to_the_sample(tmp_path, suffix):
    encode(path := tmp_path / f"one.{suffix}", noise(12, RATE), RATE, CODECS[suffix])
    check(path, 48000 if suffix == "opus" else RATE)


def test_vorbis_is_cut_to_the_sample(tmp_path):
    soundfile.write(tmp_path / "one.ogg", noise(12, RATE) * (np.arange(12 * RATE) % 5000 < 900), RATE)
    check(tmp_path / "one.ogg")


@pytest.mark.parametrize("harm", ["scratched", "joined"])
def test_an_mp3_that_lost_frames_keeps_the_corpus_s_times(tmp_path, harm):
    encode(path := tmp_path / "one.mp3", noise(12, RATE), RATE, "libmp3lame")
    content = path.read_bytes()
    path.write_bytes(content * 2 if harm == "joined" else content[:5000] + b"\xff" * 900 + content[5900:])
    check(path)


def test_an_import_need_not_know_the_recording_s_length(tmp_path):
    encode(path := tmp_path / "one.mp3", noise(12, RATE), RATE, "libmp3lame")
    check(path, claimed_s=7.5)
