"""Pitch by the autocorrelation method of Boersma (1993), with its published costs.

It is a few matrix products over many frames at once, so there is nothing to compile before the first use.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Floats = NDArray[np.float32]

RATE = 4000  # the harmonics that matter lie under half of this
FLOOR_HZ, CEILING_HZ = 75, 600
WINDOW = 3 * RATE // FLOOR_HZ
CANDIDATES = 5

_FFT_SIZE = 256
_BINS = 112
# Lags half a sample apart, which a parabola then interpolates well; one to spare at either end.
_LAG_STEP = 0.5
_LAGS = np.arange(RATE // CEILING_HZ, RATE / FLOOR_HZ + 1, _LAG_STEP)

_VOICING_THRESHOLD = 0.45
_SILENCE_THRESHOLD = 0.04
_NO_SOUND = 1e-12  # far under the rounding noise of 16-bit samples
_FRAME_SHARES = np.array([0.015, 0.235, 0.5, 0.235, 0.015], np.float32)  # of the power in a window
_OCTAVE_COST = 0.01
_JUMP_COST = np.float32(0.35)
_SWITCH_COST = np.float32(0.14)

_ABSENT = -1000
# The path is found in lanes side by side. Each looks this far into its neighbours, by when paths have merged.
_LANE, _LANE_MARGIN = 60, 20
_LANES_AT_ONCE = 128


class Candidates(NamedTuple):
    """[frame, candidate], the strongest first, and each frame's amplitude. Pitch is in octaves above 1 Hz."""

    octaves: Floats
    strengths: Floats
    amplitudes: Floats


def power_spectra(windows: Floats) -> Floats:
    """Return the power spectrum of each row of `WINDOW` samples."""
    parts = np.square(windows @ _to_spectrum())
    spectra: Floats = parts[:, :_BINS] + parts[:, _BINS:]
    return spectra


def find_candidates(spectra: Floats) -> Candidates:
    """Find the peaks of each frame's autocorrelation, given its power spectrum."""
    correlations = spectra @ _to_lags()
    power, flat = correlations[:, 0], correlations.ravel()
    is_peak = correlations > (_VOICING_THRESHOLD / 2 * power + _NO_SOUND)[:, None]
    is_peak.ravel()[1:-1] &= (flat[1:-1] > flat[:-2]) & (flat[1:-1] >= flat[2:])
    is_peak[:, [0, 1, -1]] = False
    at = np.flatnonzero(is_peak)
    frames, columns = np.divmod(at, correlations.shape[1])

    rise, fall = flat[at] - flat[at - 1], flat[at] - flat[at + 1]
    shift = (rise - fall) / (rise + fall) / 2
    heights = (flat[at] + shift * (rise - fall) / 4) / power[frames]
    hertz = RATE / (_LAGS[0] + (columns - 1 + shift) * _LAG_STEP)
    # A height above 1 comes of a change in loudness within the window.
    strengths = np.minimum(heights, 1 / heights) - _OCTAVE_COST * np.log2(CEILING_HZ / hertz)
    strengths[(hertz < FLOOR_HZ) | (hertz > CEILING_HZ)] = -1

    order = np.argsort(4 * frames - strengths, kind="stable")
    counts = np.bincount(frames, minlength=len(spectra))
    ranks = np.arange(len(order)) - (np.cumsum(counts) - counts)[frames]
    places = frames, np.minimum(ranks, CANDIDATES)
    table = np.full((2, len(spectra), CANDIDATES + 1), _ABSENT, np.float32)
    table[0][places], table[1][places] = np.log2(hertz[order]), strengths[order]
    return Candidates(table[0, :, :-1], table[1, :, :-1], np.sqrt(power))


def choose_pitch(candidates: Candidates, power: Floats) -> Floats:
    """Each frame's pitch in Hz on the best path through the candidates, or NaN where it is unvoiced.

    `power` is each frame's own, over the whole band.
    """
    amplitudes = candidates.amplitudes
    if not amplitudes.any():
        return np.full(len(amplitudes), np.nan, np.float32)
    # Not the very loudest frame, or a door's slam would silence the speech.
    loud = np.quantile(amplitudes[amplitudes > 0], 0.995)
    quietness = 2 - amplitudes / loud * (1 + _VOICING_THRESHOLD) / _SILENCE_THRESHOLD
    # A fricative's power is mostly above our band, and what is left of it may be periodic by chance.
    low_share = amplitudes**2 / (np.convolve(power, _FRAME_SHARES)[2:-2] + _NO_SOUND)
    unvoiced = _VOICING_THRESHOLD + quietness.clip(0) + (0.5 - low_share).clip(0)
    # The first state of each frame is "unvoiced".
    octaves = np.column_stack([np.zeros_like(unvoiced), candidates.octaves])
    strengths = np.column_stack([unvoiced, candidates.strengths])
    octaves, strengths = _lanes(octaves), _lanes(strengths)
    groups = (slice(first, first + _LANES_AT_ONCE) for first in range(0, len(octaves), _LANES_AT_ONCE))
    paths = [_best_path(octaves[group].T.copy(), strengths[group].T.copy()) for group in groups]
    chosen = np.hstack(paths)[_LANE_MARGIN:-_LANE_MARGIN].T.ravel()[: len(amplitudes)]
    return np.where(chosen > 0, np.exp2(chosen), np.float32(np.nan))


def _lanes(table: Floats) -> Floats:
    """Cut [frame, state] into overlapping stretches that are searched side by side: [lane, state, step]."""
    padded = np.pad(table, ((_LANE_MARGIN, _LANE_MARGIN + -len(table) % _LANE), (0, 0)), "edge")
    return sliding_window_view(padded, _LANE + 2 * _LANE_MARGIN, axis=0)[::_LANE]


def _best_path(octaves: Floats, scores: Floats) -> Floats:
    """Viterbi's search over [step, state, lane]. `scores` come as the states' strengths, and are used up."""
    moves = np.abs(octaves[:-1, :, None] - octaves[1:, None, :]) * -_JUMP_COST
    moves[:, 0, 1:] = moves[:, 1:, 0] = -_SWITCH_COST
    for move, before, after in zip(moves, scores[:-1, :, None], scores[1:], strict=True):
        move += before
        after += np.maximum.reduce(move)
    lanes = np.arange(scores.shape[2])
    states = [scores[-1].argmax(axis=0)]
    for move in moves[::-1]:
        states.append(move[:, states[-1], lanes].argmax(axis=0))
    return np.take_along_axis(octaves, np.array(states[::-1])[:, None], axis=1)[:, 0]


def _hann() -> NDArray[np.float64]:
    return np.hanning(WINDOW + 2)[1:-1]


def _angles(times: NDArray[np.float64]) -> NDArray[np.float64]:
    return 2 * np.pi * np.outer(times, np.arange(_BINS)) / _FFT_SIZE


@cache
def _to_spectrum() -> Floats:
    """Removing the mean, the window and the Fourier transform, as one matrix: real parts, then imaginary."""
    angles, window = _angles(np.arange(float(WINDOW))), _hann()[:, None]
    waves = np.hstack([np.cos(angles), np.sin(angles)]) * window
    matrix: Floats = (waves - window * waves.sum(axis=0) / window.sum()).astype(np.float32)
    return matrix


@cache
def _to_lags() -> Floats:
    """A power spectrum to its autocorrelation at 0 and at `_LAGS`, each over that of the window itself."""
    cosines = np.cos(_angles(np.r_[0, _LAGS])).T
    cosines[0] /= 2  # every other bin stands for its mirror image too
    of_window = np.abs(np.fft.rfft(_hann(), _FFT_SIZE)[:_BINS]) ** 2 @ cosines
    matrix: Floats = (cosines / of_window).astype(np.float32)
    return matrix
