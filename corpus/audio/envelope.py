"""The level of a recording in a few bands, finely enough in time to show where a sound starts and ends."""

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from corpus.support.compiled import Floats

RATE = 16000
ENVELOPE_RATE = 200
BAND_EDGES_HZ = (100, 400, 800, 1300, 2000, 2900, 4000, 5500, 7900)
_HOP = RATE // ENVELOPE_RATE
_WINDOW = 2 * _HOP

# [frame, band] in whole decibels. Frame t is centred on the time t / ENVELOPE_RATE.
Envelope = NDArray[np.int8]


class EnvelopeMeter:
    """Measures blocks of mono samples at `RATE` as they pass on to something else."""

    def __init__(self) -> None:
        self._waiting = np.zeros(_HOP, np.float32)
        self._parts = [np.zeros((0, len(BAND_EDGES_HZ) - 1), np.int8)]

    def passing(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        for block in blocks:
            self._waiting = np.concatenate([self._waiting, block], dtype=np.float32)
            if len(self._waiting) >= _WINDOW:
                self._parts.append(_levels(self._waiting))
                self._waiting = self._waiting[len(self._parts[-1]) * _HOP :]
            yield block

    @property
    def envelope(self) -> Envelope:
        return np.concatenate(self._parts)


def measure_envelope(blocks: Iterable[Floats]) -> Envelope:
    meter = EnvelopeMeter()
    for _ in meter.passing(blocks):
        pass
    return meter.envelope


def _levels(samples: Floats) -> Envelope:
    window, bands = _window_and_bands()
    with np.errstate(all="ignore"):  # Floating-point files can hold anything.
        # Without a norm, numpy would compute in double precision.
        spectra = np.fft.rfft(sliding_window_view(samples, _WINDOW)[::_HOP] * window, norm="forward")
        decibels = 10 * np.log10(np.square(spectra.view(np.float32)) @ bands)
    levels: Envelope = np.fmin(np.fmax(np.rint(decibels), -127), 127).astype(np.int8)
    return levels


@cache
def _window_and_bands() -> tuple[Floats, Floats]:
    """Return a sine window, under which every sample counts alike, and the sums of a spectrum's parts."""
    window = np.sin(np.pi * (np.arange(_WINDOW) + 0.5) / _WINDOW)
    hertz, edges = np.fft.rfftfreq(_WINDOW, 1 / RATE).round().repeat(2)[:, None], np.array(BAND_EDGES_HZ)
    return window.astype(np.float32), ((edges[:-1] <= hertz) & (hertz < edges[1:])).astype(np.float32)
