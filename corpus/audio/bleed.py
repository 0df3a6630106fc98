"""Take the other speakers' voices out of one microphone's channel."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from corpus.audio.decode import Samples

# Lengths are in samples at 16 kHz, or in frames of one hop.
_HOP = 256
_BATCH, _MARGIN = 1024, 16
# A voice reaches a far microphone late, and dies away there by about this factor a frame.
_ECHO_FRAMES, _ECHO_DECAY = 8, 0.6
# A frame is the speaker's if this share of its power is not bleed. Their weak sounds lie near such frames.
_OWN_SHARE, _OWN_FRAMES, _NEAR_FRAMES = 0.5, 3, 12
_NOISE_QUANTILE = 0.1
_LOUDEST_SAMPLE = 1e6
_NO_SOUND = np.float32(1e-20)


def without_bleed(blocks: Iterable[Samples], channel: int, shares: Samples) -> Iterator[Samples]:
    """Yield one channel of blocks of [sample, channel], with its bleed turned down to the level of its noise.

    At each moment, a frequency is bleed if it has less than `shares[source]` of its power in some source.
    """
    size, margin = (_BATCH + 2 * _MARGIN) * _HOP, _MARGIN * _HOP
    waiting = np.zeros((margin, len(shares)), np.float32)
    for block in blocks:
        waiting = np.concatenate([waiting, np.where(np.abs(block) < _LOUDEST_SAMPLE, block, np.float32(0))])
        while len(waiting) >= size + margin:
            yield _cleaned(waiting[:size], channel, shares)[margin:-margin]
            waiting = waiting[_BATCH * _HOP :]
    if len(waiting) > margin:
        padded = np.pad(waiting, ((0, margin + -len(waiting) % _HOP), (0, 0)))
        yield _cleaned(padded, channel, shares)[margin : len(waiting)]


def _cleaned(samples: Samples, channel: int, shares: Samples) -> Samples:
    window = np.sin(np.pi * (np.arange(2 * _HOP) + 0.5) / (2 * _HOP)).astype(np.float32)

    def spectra(row: int) -> np.ndarray:
        return np.fft.rfft(sliding_window_view(samples[:, row], 2 * _HOP)[::_HOP] * window, norm="ortho")

    own = spectra(channel)
    power = np.abs(own) ** 2 + _NO_SOUND
    bleed = np.zeros_like(power)
    for source in np.flatnonzero(shares).tolist():
        np.maximum(bleed, shares[source] * np.abs(spectra(source)) ** 2, out=bleed)
    frames = np.fft.irfft(own * _gains(power, bleed), norm="ortho") * window
    cleaned = np.zeros((len(frames) + 1, _HOP), np.float32)
    cleaned[:-1] += frames[:, :_HOP]
    cleaned[1:] += frames[:, _HOP:]
    return cleaned.ravel()


def _gains(power: Samples, bleed: Samples) -> Samples:
    """Return the gain of each [frame, frequency]."""
    echo = bleed.copy()
    for lag in range(1, _ECHO_FRAMES):
        np.maximum(echo[lag:], bleed[:-lag] * np.float32(_ECHO_DECAY**lag), out=echo[lag:])
    totals = power.sum(axis=1)
    inner = totals[_MARGIN:-_MARGIN] if len(totals) > 2 * _MARGIN else totals
    noise = power[totals <= np.quantile(inner, _NOISE_QUANTILE)].mean(axis=0)
    is_own = power >= echo
    # What the mask lets through while the speaker is silent would sound like murmuring.
    speaks = (power * (is_own & (power > 10 * noise))).sum(axis=1) > _OWN_SHARE * totals
    speaks = _count_near(speaks, _OWN_FRAMES // 2) == _OWN_FRAMES
    is_own &= (_count_near(speaks, _NEAR_FRAMES) > 0)[:, None] | (echo.sum(axis=1) < totals)[:, None]
    return np.where(is_own, np.float32(1), np.sqrt(np.minimum(noise / power, 1)))


def _count_near(flags: np.ndarray, reach: int) -> np.ndarray:
    return np.convolve(flags, np.ones(2 * reach + 1, np.int32))[reach:-reach]
