"""The first three formants of speech, by linear prediction that a high pitch does not lead astray.

Plain linear prediction draws a formant towards the nearest harmonic, by a tenth or more in women's and
children's voices. The pull comes from the instants at which the glottis excites the vocal tract, which no
filter predicts. So the fit is repeated, each time with less weight on the samples that the last one predicted
badly (Lee 1988; Alku and others 2013). Of the filter's resonances, F1 to F3 are the three that are narrow,
likely for a vocal tract of the speaker's length, and steady from one frame to the next.
"""

from itertools import combinations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from corpus.support.blas import one_blas_thread

Doubles = NDArray[np.float64]

RATE = 16000
FRAME = 640  # samples around each time, of which the outermost only let the resampling settle
USUAL_CEILING_HZ, LOWEST_CEILING_HZ, HIGHEST_CEILING_HZ = 5500, 4500, 8000

_CEILING_STEP_HZ = 50
_WINDOW_S = 0.034
_ORDER = 12  # five formants, and a pair of poles to spare for the source or the nose
_PRE_EMPHASIS_HZ = 50
_REFITS = 3
_PULSE_REACH = 2  # samples
_SOFT = 0.3
_POWER = 1.0
_NOISE = 1e-7
_SILENCE = 1e-10
_FRAMES_AT_ONCE = 200
_LOWEST_HZ = 150
# Where F1 to F3 lie as shares of the ceiling, and their standard deviations, in natural logarithms.
_USUAL = np.log([0.1, 0.29, 0.5])
_SPREAD = np.array([0.4, 0.4, 0.18])
_WIDE_HZ = 200
_SKIP = 1.0
_JUMP_COST = 4
_TRIPLES = np.array(list(combinations(range(_ORDER // 2), 3)))
_IMPOSSIBLE = 1e6


def track_formants(samples: ArrayLike, times_s: ArrayLike, ceiling_hz: float = USUAL_CEILING_HZ) -> Doubles:
    """Return F1 to F3 in Hz at each time, or NaN in silence. The samples are mono, at `RATE`.

    Times along the last axis are taken as one stretch of speech, in which formants move smoothly. The
    ceiling is the frequency below which the speaker has five formants: see `choose_ceiling`.
    """
    return formants_of(cut_frames(samples, times_s), ceiling_hz)


def cut_frames(samples: ArrayLike, times_s: ArrayLike) -> NDArray[np.float32]:
    """Return the `FRAME` samples around each time, with silence beyond either end."""
    padded = np.pad(np.asarray(samples, np.float32), FRAME)
    starts = np.rint(np.asarray(times_s) * RATE + FRAME // 2).clip(0, len(padded) - FRAME).astype(np.intp)
    frames: NDArray[np.float32] = sliding_window_view(padded, FRAME)[starts]
    return frames


@one_blas_thread()
def formants_of(frames: NDArray[np.float32], ceiling_hz: float) -> Doubles:
    """Turn frames of [..., time, sample] into formants of [..., time, formant]."""
    if not frames.size:
        return np.zeros((*frames.shape[:-1], 3))
    flat = frames.reshape(-1, FRAME)
    parts = (flat[start : start + _FRAMES_AT_ONCE] for start in range(0, len(flat), _FRAMES_AT_ONCE))
    found = np.concatenate([_resonances(part, ceiling_hz) for part in parts], axis=1)
    hertz, bandwidths = found.reshape(2, -1, frames.shape[-2], _ORDER // 2)
    return _likeliest(hertz, bandwidths, ceiling_hz).reshape(*frames.shape[:-1], 3)


def choose_ceiling(frames: NDArray[np.float32]) -> float:
    """Choose a speaker's ceiling from frames of [vowel, time, sample]: twice their median F3.

    A vocal tract's formants lie on average at 1, 3, 5, 7 and 9 times one frequency, so ten times that parts
    the fifth from the sixth. F3 gives the frequency best, as it depends least on the vowel.
    """
    ceiling = float(USUAL_CEILING_HZ)
    for _ in range(2):
        thirds = formants_of(frames, ceiling)[..., 2]
        if np.isfinite(thirds).any():
            steps = round(2 * float(np.nanmedian(thirds)) / _CEILING_STEP_HZ)
            ceiling = float(min(max(steps * _CEILING_STEP_HZ, LOWEST_CEILING_HZ), HIGHEST_CEILING_HZ))
    return ceiling


def _resonances(frames: NDArray[np.float32], ceiling_hz: float) -> Doubles:
    """Return the frequencies and bandwidths of each frame's resonances, lowest first and then NaN."""
    bins = round(ceiling_hz * FRAME / RATE)
    rate = 2 * bins * RATE / FRAME
    sound = np.nan_to_num(frames.astype(np.float64), posinf=0, neginf=0)
    heard = sound.var(axis=1) > _SILENCE
    taper = np.minimum(1, 12 * np.hanning(FRAME))
    spectra = np.fft.rfft((sound - sound.mean(axis=1, keepdims=True)) * taper)
    sound = np.fft.irfft(spectra[:, : bins + 1])
    sound = sound[:, 1:] - np.exp(-2 * np.pi * _PRE_EMPHASIS_HZ / rate) * sound[:, :-1]
    filters = _fit(sound[heard], round(_WINDOW_S * rate))
    companions = np.tile(np.eye(_ORDER, k=-1), (len(filters), 1, 1))
    companions[:, 0] = -filters[:, 1:]
    poles = np.linalg.eigvals(companions)
    hertz = np.angle(poles) * rate / (2 * np.pi)
    hertz[(hertz < _LOWEST_HZ) | (hertz > ceiling_hz - _LOWEST_HZ)] = np.nan
    bandwidths = np.abs(np.log(np.maximum(np.abs(poles), _NOISE))) * rate / np.pi
    order = np.argsort(hertz, axis=1)[:, : _ORDER // 2]
    found = np.full((2, len(frames), _ORDER // 2), np.nan)
    found[:, heard] = [np.take_along_axis(each, order, axis=1) for each in (hertz, bandwidths)]
    return found


def _fit(sound: Doubles, size: int) -> Doubles:
    """Fit a filter that predicts the middle `size` samples of each row, by reweighted least squares."""
    first = (sound.shape[1] - size - _ORDER) // 2
    # [frame, lag, sample]
    past = sliding_window_view(sound[:, first : first + size + _ORDER], size, axis=1)[:, ::-1].copy()
    window = np.hanning(size + 2)[1:-1]
    weights = np.broadcast_to(window, (len(sound), size))
    filters = np.ones((len(sound), _ORDER + 1))
    for refit in range(_REFITS + 1):
        if refit:
            errors = np.pad((filters[:, None] @ past)[:, 0] ** 2, ((0, 0), (_PULSE_REACH,) * 2))
            near = sum(errors[:, step : step + size] for step in range(2 * _PULSE_REACH + 1))
            usual = (near * window).sum(axis=1, keepdims=True) / window.sum()
            weights = window / (near / usual + _SOFT) ** _POWER
        products = (past * weights[:, None]) @ past.transpose(0, 2, 1)
        steadied = products[:, 1:, 1:] + _NOISE * products[:, :1, :1] * np.eye(_ORDER)
        filters[:, 1:] = np.linalg.solve(steadied, -products[:, 1:, :1])[..., 0]
    return filters


def _likeliest(hertz: Doubles, bandwidths: Doubles, ceiling_hz: float) -> Doubles:
    """Choose three of the resonances of [stretch, time, resonance], by the Viterbi algorithm."""
    logs = np.log(hertz / ceiling_hz)[..., _TRIPLES]
    widths = bandwidths / (_WIDE_HZ + hertz / 10)
    costs = (0.5 * ((logs - _USUAL) / _SPREAD) ** 2 + widths[..., _TRIPLES]).sum(axis=-1)
    # A narrow resonance below F3 is a formant, so passing over one costs.
    passed = [[n < triple[2] and n not in triple for triple in _TRIPLES] for n in range(_ORDER // 2)]
    costs = np.nan_to_num(costs + _SKIP * np.nan_to_num(np.exp(-2 * widths)) @ passed, nan=_IMPOSSIBLE)
    totals, steps = costs[:, 0], []
    for now in range(1, costs.shape[1]):
        jumps = np.nan_to_num(np.abs(logs[:, now, :, None] - logs[:, now - 1, None]).sum(axis=-1))
        paths = totals[:, None] + _JUMP_COST * jumps
        steps.append(paths.argmin(axis=2))
        totals = costs[:, now] + paths.min(axis=2)
    chosen = [totals.argmin(axis=1)]
    for step in reversed(steps):
        chosen.append(step[np.arange(len(step)), chosen[-1]])
    formants = np.take_along_axis(hertz, _TRIPLES[np.stack(chosen[::-1], axis=1)], axis=2)
    return np.where(np.isnan(formants).any(axis=2, keepdims=True), np.nan, formants)
