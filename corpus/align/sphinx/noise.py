"""Suppress steady noise and reverberation in band energies, as was done when the model was trained.

The method is that of Kim and Stern's power-normalised cepstral coefficients, with pocketsphinx's constants.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from corpus.support.compiled import Floats, compiled, kernel

MAX_GAIN = np.float32(20)
SMOOTHING_BANDS = 4
# Rows of the state that is carried from frame to frame.
POWER, NOISE, FLOOR, PEAK = range(4)


def suppress_noise(blocks: Iterable[Floats]) -> Iterator[Floats]:
    """Blocks of [frame, band] energies, none of them empty, scaled so that loud speech is near 1."""
    state = smoothing = None
    for energies in blocks:
        if state is None or smoothing is None:
            state = np.outer([1, 1 / MAX_GAIN, 1 / MAX_GAIN, 0], energies[0]).astype(np.float32)
            bands = np.arange(energies.shape[1])
            near = abs(bands[:, None] - bands) <= SMOOTHING_BANDS
            smoothing = (near / near.sum(axis=0)).astype(np.float32)
        yield energies * (_gains(energies, state) @ smoothing)


@compiled
def _gains(energies: Floats, state: Floats) -> Floats:
    gains = np.empty_like(energies)
    least = np.float32(1e-9)
    for t in range(len(energies)):
        for band in range(energies.shape[1]):
            power = np.float32(0.7) * state[POWER, band] + np.float32(0.3) * (energies[t, band] + least)
            noise = _lower_envelope(state[NOISE, band], power)
            signal = max(power - noise, least)
            floor = _lower_envelope(state[FLOOR, band], signal)
            # What dies away faster than the last peak is masked, like an echo.
            peak = np.float32(0.85) * state[PEAK, band]
            heard = np.float32(0.2) * peak if signal < np.float32(0.85) * peak else signal
            gains[t, band] = min(max(max(heard, floor) / power, np.float32(1) / MAX_GAIN), MAX_GAIN)
            state[POWER, band], state[NOISE, band] = power, noise
            state[FLOOR, band], state[PEAK, band] = floor, max(peak, signal)
    return gains


@kernel
def _lower_envelope(envelope: np.float32, value: np.float32) -> np.float32:
    """Update a running estimate of the noise floor, which rises slowly and falls fast."""
    return envelope + (value - envelope) * (np.float32(0.005) if value >= envelope else np.float32(0.5))
