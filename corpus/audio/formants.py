"""The first three formants of speech, by linear prediction that a high pitch does not lead astray.

Plain linear prediction draws a formant towards the nearest harmonic, by a tenth or more in women's and
children's voices. The pull comes from the instants at which the glottis excites the vocal tract, which no
filter predicts, and from the time in which it stands open. So the fit is repeated, each time with little
weight on the samples that the last one predicted badly, and most on those just after them. Of the filter's
resonances, F1 to F3 are the three that are narrow, likely for a vocal tract of the speaker's length, and
steady from one frame to the next.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, combinations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from corpus.support.blas import one_blas_thread

Doubles = NDArray[np.float64]
Frames = NDArray[np.float32]

RATE = 16000
FRAME = 640  # samples around each time, of which the outermost only let the resampling settle
USUAL_CEILING_HZ, LOWEST_CEILING_HZ, HIGHEST_CEILING_HZ = 5500, 4500, 8000

_CEILING_STEP_HZ = 50
_WINDOW_S = 0.034
_PRE_EMPHASIS_HZ = 50
_REFITS = 4
_PULSE_REACH = 2  # samples to either side that count as one excitation
_CLOSED_S = 0.002  # for about this long after an excitation, the glottis is shut
_LEAST_ERROR = 0.01  # of the mean, so that a sample that is predicted exactly has a finite weight
_NOISE = 1e-7
_SILENCE = 1e-10
_FRAMES_AT_ONCE = 200
_LONGEST_S = 10  # no vowel lasts longer, so such a stretch has wild times
_LOWEST_HZ = 150
# Where F1 to F3 lie as shares of the ceiling, and their standard deviations, in natural logarithms.
_USUAL = np.log([0.1, 0.29, 0.5])
_SPREAD = np.array([0.4, 0.4, 0.18])
_WIDE_HZ = 400
_SKIP_COST, _JUMP_COST, _IMPOSSIBLE = 15, 4, 1e6
_MOST_RESONANCES = 6  # five formants, and one to spare for the source or the nose
_TRIPLES = np.array(list(combinations(range(_MOST_RESONANCES), 3)))
_PASSED_OVER = np.array(
    [[n < each[2] and n not in each for each in _TRIPLES] for n in range(_MOST_RESONANCES)]
)


def track_formants(samples: ArrayLike, times_s: ArrayLike, ceiling_hz: float = USUAL_CEILING_HZ) -> Doubles:
    """Return F1 to F3 in Hz at each time, or NaN in silence. The samples are mono, at `RATE`.

    Times along the last axis are taken as one stretch of speech, in which formants move smoothly. The
    ceiling is the frequency below which the speaker has five formants: see `choose_ceiling`.
    """
    return formants_of(cut_frames(samples, times_s), ceiling_hz)


def cut_frames(samples: ArrayLike, times_s: ArrayLike) -> Frames:
    """Return the `FRAME` samples around each time, with silence beyond either end."""
    padded = np.pad(np.asarray(samples, np.float32), FRAME)
    starts = np.rint(np.asarray(times_s) * RATE + FRAME // 2).clip(0, len(padded) - FRAME).astype(np.intp)
    frames: Frames = sliding_window_view(padded, FRAME)[starts]
    return frames


def stream_frames(blocks: Iterable[Frames], times_s: Doubles) -> Iterator[tuple[NDArray[np.intp], Frames]]:
    """Cut frames for times of [stretch, time] out of blocks of [sample, channel], in bounded memory.

    It yields the indexes of some stretches with their frames as [channel, stretch, time, sample], and reads
    no further than it must. Stretches after the end of the recording are left out.
    """
    firsts, lasts = times_s.min(axis=1), times_s.max(axis=1)
    due = np.flatnonzero(lasts - firsts <= _LONGEST_S)
    held: list[Frames] = []
    start = end = 0  # of the samples that are held
    for block in chain(blocks, [None]):
        if block is not None:
            held.append(block)
            end += len(block)
        heard = lasts[due] * RATE + FRAME <= end if block is not None else firsts[due] * RATE < end
        if held and (block is None or heard.all() or end - start >= 3 * _LONGEST_S * RATE):
            samples, ready, due = np.concatenate(held), due[heard], due[~heard]
            centres = (np.rint(times_s[ready] * RATE) - start) / RATE
            yield ready, np.array([cut_frames(channel, centres) for channel in samples.T])
            if not len(due):
                return
            held = [samples[-(_LONGEST_S + 1) * RATE :]]
            start = end - len(held[0])


@one_blas_thread()
def formants_of(frames: Frames, ceiling_hz: float) -> Doubles:
    """Turn frames of [..., time, sample] into formants of [..., time, formant]."""
    if not frames.size:
        return np.zeros((*frames.shape[:-1], 3))
    flat = frames.reshape(-1, FRAME)
    parts = (flat[start : start + _FRAMES_AT_ONCE] for start in range(0, len(flat), _FRAMES_AT_ONCE))
    found = np.concatenate([_resonances(part, ceiling_hz) for part in parts], axis=1)
    hertz, bandwidths = found.reshape(2, -1, frames.shape[-2], _MOST_RESONANCES)
    return _likeliest(hertz, bandwidths, ceiling_hz).reshape(*frames.shape[:-1], 3)


def choose_ceiling(frames: Frames) -> float:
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


def _resonances(frames: Frames, ceiling_hz: float) -> Doubles:
    """Return the frequencies and bandwidths of each frame's resonances, lowest first and then NaN."""
    bins = round(ceiling_hz * FRAME / RATE)
    rate = 2 * bins * RATE / FRAME
    order = 2 * _MOST_RESONANCES
    sound = np.nan_to_num(frames.astype(np.float64), posinf=0, neginf=0)
    sound = (sound - sound.mean(axis=1, keepdims=True)) * np.minimum(1, 12 * np.hanning(FRAME))
    sound = np.fft.irfft(np.fft.rfft(sound)[:, : bins + 1])
    sound = sound[:, 1:] - np.exp(-2 * np.pi * _PRE_EMPHASIS_HZ / rate) * sound[:, :-1]
    heard = sound[:, bins // 2 : -bins // 2].var(axis=1) > _SILENCE
    companions = np.tile(np.eye(order, k=-1), (heard.sum(), 1, 1))
    companions[:, 0] = -_fit(sound[heard], rate, order)[:, 1:]
    poles = np.linalg.eigvals(companions)
    hertz = np.angle(poles) * rate / (2 * np.pi)
    hertz[(hertz < _LOWEST_HZ) | (hertz > rate / 2 - _LOWEST_HZ)] = np.nan
    bandwidths = np.abs(np.log(np.maximum(np.abs(poles), _NOISE))) * rate / np.pi
    lowest = np.argsort(hertz, axis=1)[:, :_MOST_RESONANCES]
    found = np.full((2, len(frames), _MOST_RESONANCES), np.nan)
    found[:, heard] = [np.take_along_axis(each, lowest, axis=1) for each in (hertz, bandwidths)]
    return found


def _fit(sound: Doubles, rate: float, order: int) -> Doubles:
    """Fit a filter that predicts the middle of each row, by reweighted least squares."""
    size = round(_WINDOW_S * rate)
    first = (sound.shape[1] - size - order) // 2
    # [frame, lag, sample]
    past = sliding_window_view(sound[:, first : first + size + order], size, axis=1)[:, ::-1].copy()
    window = np.hanning(size + 2)[1:-1]
    weights = np.broadcast_to(window, (len(sound), size))
    filters = np.ones((len(sound), order + 1))
    for refit in range(_REFITS + 1):
        if refit:
            errors = np.pad((filters[:, None] @ past)[:, 0] ** 2, ((0, 0), (_PULSE_REACH,) * 2))
            near = sliding_window_view(errors, size, axis=1).sum(axis=1)
            near /= np.average(near, axis=1, weights=window, keepdims=True)
            weights = window * (near @ _aftermath(size, rate)) / (near + _LEAST_ERROR)
        products = (past * weights[:, None]) @ past.transpose(0, 2, 1)
        steadied = products[:, 1:, 1:] + _NOISE * products[:, :1, :1] * np.eye(order)
        filters[:, 1:] = np.linalg.solve(steadied, -products[:, 1:, :1])[..., 0]
    return filters


@lru_cache(maxsize=4)
def _aftermath(size: int, rate: float) -> Doubles:
    """Build the matrix that spreads each sample's excitation over the closed phase after it."""
    later_s = (np.arange(size) - np.arange(size)[:, None]) / rate
    return np.where((later_s > 0) & (later_s < 4 * _CLOSED_S), np.exp(-((later_s / _CLOSED_S) ** 2)), 0)


def _likeliest(hertz: Doubles, bandwidths: Doubles, ceiling_hz: float) -> Doubles:
    """Choose three of the resonances of [stretch, time, resonance], by the Viterbi algorithm."""
    logs = np.log(hertz / ceiling_hz)[..., _TRIPLES]
    widths = bandwidths / (_WIDE_HZ + hertz / 10)
    costs = (0.5 * ((logs - _USUAL) / _SPREAD) ** 2 + widths[..., _TRIPLES]).sum(axis=-1)
    # A narrow resonance below F3 is a formant, so passing over one costs.
    costs = np.nan_to_num(
        costs + _SKIP_COST * np.nan_to_num(np.exp(-2 * widths)) @ _PASSED_OVER, nan=_IMPOSSIBLE
    )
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
