"""Measure the noise, clipping and bandwidth of stretches of a recording."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpus.audio.clips import cut_spans
from corpus.audio.decode import Samples, describe, mix, read_channels
from corpus.records.timing import Span

QUALITY_VERSION = 1
_FRAME_S = 0.025
_CONTEXT_S = 0.5  # on either side, for the pauses there
_RUMBLE_HZ = 50
_NO_SOUND = 1e-14  # an edit's digital silence says nothing of the noise under the speech
_FEWEST_PAUSE_FRAMES = 5
# Breaths and the echo of words fill some of every pause.
_QUIET_SHARE_OF_PAUSES, _QUIET_SHARE_OF_SPEECH = 0.25, 0.05
_HIGHEST_SNR_DB = 100
_BAND_DB = 60
_FULL_SCALE, _FLAT, _FEWEST_FLAT_TOPS = 0.99, 0.999, 5


class SoundQuality(NamedTuple):
    """NaN stands for a measure that a stretch is too short or too silent to have."""

    snr_db: float = np.nan
    clipping_percent: float = np.nan
    bandwidth_hz: float = np.nan


def measure_quality(audio: Path, spans: Sequence[Span], sounds: Sequence[Span]) -> list[SoundQuality]:
    """Measure each span. `sounds` are the recording's words and other speech; the rest is its pauses."""
    header = describe(audio)
    rate, order = header.rate, sorted(range(len(spans)), key=spans.__getitem__)
    wide = [Span(max(spans[n].start_s - _CONTEXT_S, 0), spans[n].end_s + _CONTEXT_S) for n in order]
    starts, ends = np.sort(np.reshape(sounds, (-1, 2)), axis=0).T
    found = [SoundQuality()] * len(spans)
    with closing(read_channels(audio, rate, header)) as blocks:
        for n, (from_s, _), samples in zip(order, wide, cut_spans(blocks, wide, rate, audio), strict=True):
            own = Span(spans[n].start_s - from_s, spans[n].end_s - from_s)
            found[n] = _quality(np.nan_to_num(samples), rate, own, starts - from_s, ends - from_s)
    return found


def _quality(
    channels: Samples, rate: int, own: Span, starts: NDArray[np.float64], ends: NDArray[np.float64]
) -> SoundQuality:
    from scipy.fft import next_fast_len, rfft

    size = next_fast_len(round(_FRAME_S * rate), real=True)
    frames = mix(channels)[: len(channels) // size * size].reshape(-1, size)
    times = (np.arange(len(frames)) + 0.5) * size / rate
    is_sound = np.searchsorted(starts, times) > np.searchsorted(ends, times)
    is_speech = is_sound & (times >= own.start_s) & (times <= own.end_s)
    if not is_speech.any():
        return SoundQuality()
    hz, window = np.fft.rfftfreq(size, 1 / rate), np.hanning(size).astype(np.float32)
    spectra = np.abs(rfft(frames * window))[:, hz > _RUMBLE_HZ].astype(np.float64) ** 2 / size**2
    power, spectrum = spectra.sum(axis=1), spectra[is_speech].mean(axis=0)
    if spectrum.sum() < _NO_SOUND:
        return SoundQuality()
    is_heard = power > _NO_SOUND
    if len(pauses := power[is_heard & ~is_sound]) >= _FEWEST_PAUSE_FRAMES:
        noise = np.quantile(pauses, _QUIET_SHARE_OF_PAUSES)
    else:
        noise = np.quantile(power[is_heard], _QUIET_SHARE_OF_SPEECH)
    snr_db = 10 * np.log10(max(spectrum.sum() / noise - 1, 0.01))
    highest_hz = hz[hz > _RUMBLE_HZ][spectrum >= spectrum.max() * 10 ** (-_BAND_DB / 10)][-1]
    spoken = channels[round(own.start_s * rate) : round(own.end_s * rate) + 1]
    clipped = max(_clipped_share(np.ascontiguousarray(channel)) for channel in spoken.T)
    return SoundQuality(round(min(float(snr_db), _HIGHEST_SNR_DB), 1), 100 * clipped, round(highest_hz))


def _clipped_share(samples: Samples) -> float:
    """Count the samples at full scale, and the flat tops of a recording that was turned down afterwards."""
    clipped = np.abs(samples) >= _FULL_SCALE
    for side in (samples, -samples):
        at_top = side > _FLAT * side.max()
        flat = at_top[1:] & at_top[:-1]
        if np.count_nonzero(flat[1:] & ~flat[:-1]) >= _FEWEST_FLAT_TOPS:
            clipped |= at_top
    return float(clipped.mean())
