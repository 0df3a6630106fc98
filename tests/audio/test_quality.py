"""Noise, clipping, bandwidth and loudness, on sounds whose true values are known."""

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from corpus.audio.decode import read_blocks
from corpus.audio.loudness import at_loudness
from corpus.audio.quality import measure_quality
from corpus.ingest.demo import RECORDINGS
from corpus.records.timing import Span

RATE = 24000
SPAN = Span(1, 4)


@pytest.fixture(scope="module")
def speech():
    """Three seconds of speech, with a second of silence on either side."""
    samples = np.concatenate(list(read_blocks(RECORDINGS / "1-the-ferry.opus", RATE)))[: 3 * RATE]
    return np.pad(0.5 * samples / np.abs(samples).max(), RATE)


@pytest.fixture
def measure(tmp_path):
    def measured(samples, rate=RATE):
        soundfile.write(tmp_path / "sound.wav", samples, rate)
        return measure_quality(tmp_path / "sound.wav", [SPAN], [SPAN])[0]

    return measured


@pytest.mark.parametrize("snr_db", [5, 20, 40])
def test_added_noise_is_measured(speech, measure, snr_db):
    level = speech[RATE:-RATE].std() * 10 ** (-snr_db / 20)
    noise = np.random.default_rng(0).normal(0.01, level, len(speech))  # an offset is not noise
    assert measure(speech + noise).snr_db == pytest.approx(snr_db, abs=1)


@pytest.mark.parametrize("gain", [1, 0.3])
def test_clipping_is_found_at_any_level_and_in_either_channel(speech, measure, gain):
    assert measure(speech).clipping_percent == 0
    share = 100 * np.mean(np.abs(6 * speech[RATE:-RATE]) >= 1)
    stereo = np.column_stack([speech, gain * np.clip(6 * speech, -1, 1)])
    assert measure(stereo).clipping_percent == pytest.approx(share, rel=0.05)


def test_bandwidth_is_that_of_the_sound_and_not_of_the_file(speech, measure):
    telephone = resample_poly(resample_poly(speech, 1, 3), 6, 1)
    assert 3600 < measure(telephone, 48000).bandwidth_hz < 4600 < 7000 < measure(speech).bandwidth_hz


def test_silence_has_no_measures(measure):
    assert np.isnan(measure(np.zeros(5 * RATE))).all()


@pytest.mark.parametrize("seconds", [0.1, 3])
def test_loudness_is_that_of_the_standard(seconds):
    """BS.1770 gives a full-scale tone of 1 kHz in one channel as -3.01 LUFS."""
    tone = np.sin(2 * np.pi * 1000 * np.arange(seconds * 48000) / 48000).astype(np.float32)
    samples, is_quieter = at_loudness(0.5 * tone, 48000, -23)
    assert 20 * np.log10(samples.max()) == pytest.approx(-19.99, abs=0.1) and not is_quieter


def test_loudness_gives_way_to_the_peak(speech):
    samples, is_quieter = at_loudness(speech, RATE, -5)
    assert is_quieter and 0.8 < np.abs(samples).max() < 0.892
