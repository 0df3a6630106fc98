"""Re-estimate the English model for other speech (maximum a posteriori; Gauvain and Lee, 1994).

Frames are always shared among the Gaussians as the English model shares them. So evidence from any number
of recordings can be added up, and a second round of learning does not fit the same frames more tightly.
"""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from corpus.align.sphinx.model import (
    DIMENSIONS,
    GAUSSIANS,
    PHONE_COUNT,
    SILENCE,
    STATES,
    STREAMS,
    Parameters,
    english_parameters,
)
from corpus.support.compiled import Doubles, Floats, Ints

# How many frames' worth of pull the English model has on a phone's Gaussians as a whole, and on the mean,
# the variance and the weight of each.
SHIFT_PRIOR, MEAN_PRIOR, VARIANCE_PRIOR, WEIGHT_PRIOR = 100.0, 20.0, 100.0, 2.0
# The same for the duration of a state, in visits to it.
DURATION_PRIOR = 10.0
SHORTEST_STATE, LONGEST_STATE = 1.2, 30.0  # frames, on average

_CODEBOOKS = (PHONE_COUNT, STREAMS, GAUSSIANS)
_MIXTURES = (PHONE_COUNT, STATES, STREAMS, GAUSSIANS)
# Evidence as it is kept. Every bit pattern of it gives a usable model.
PACKED = np.dtype(
    [
        ("means", "i1", (*_CODEBOOKS, DIMENSIONS)),
        ("squares", "i1", (*_CODEBOOKS, DIMENSIONS)),
        ("counts", "u1", _MIXTURES),
        ("expected", "u1", _MIXTURES),
        ("durations", "<u4", (2, PHONE_COUNT, STATES)),
    ]
)
# Steps to a standard deviation, and to a doubling.
_MEAN_STEPS, _LOG_STEPS = 16, 8
# A Gaussian with less of a frame than this has nothing to teach, and leaving it out halves a small model.
_LEAST_COUNT = 0.25


class FrameSums(NamedTuple):
    """Sums over frames. A frame's distance from a Gaussian is counted in its English standard deviations."""

    distances: Doubles  # [phone, stream, gaussian, dimension]
    squares: Doubles
    counts: Doubles  # [phone, state, stream, gaussian]: the frames that fell to it
    expected: Doubles  # those that English speech would have given it
    durations: Doubles  # [frames or visits, phone, state]


def pooled(parts: Iterable[FrameSums]) -> FrameSums:
    total = FrameSums(*(np.zeros(PACKED[name].shape) for name in PACKED.names or ()))
    for part in parts:
        for sums, more in zip(total, part, strict=True):
            sums += more
    return total


def gather(features: Floats, senones: Ints, visits: Ints, lengths: Ints) -> FrameSums:
    """Sum up frames, each with its senone, and the `visits` to senones that lasted `lengths` frames."""
    english, evidence = english_parameters(), pooled([])
    phones, states = np.divmod(_states_of_senones()[senones], STATES)
    for phone in np.unique(phones):
        own = phones == phone
        frames = features[own].swapaxes(0, 1)
        powers = np.concatenate([frames**2, frames, np.ones_like(frames[..., :1])], axis=-1)
        mean, variance = english.means[phone], english.variances[phone]
        constant = (np.log(variance) + mean**2 / variance).sum(axis=-1, keepdims=True)
        terms = np.concatenate([-0.5 / variance, mean / variance, -0.5 * constant], axis=-1)
        logs = (powers @ terms.swapaxes(1, 2)).astype(np.float32)
        weights = english.weights[senones[own]].swapaxes(0, 1)
        shares = weights * np.exp(np.maximum(logs - logs.max(axis=-1, keepdims=True), -50))
        shares /= shares.sum(axis=-1, keepdims=True)

        square, total, count = np.split(
            shares.swapaxes(1, 2) @ powers.astype(np.float64), [DIMENSIONS, 2 * DIMENSIONS], axis=-1
        )
        evidence.distances[phone] = (total - count * mean) / np.sqrt(variance)
        evidence.squares[phone] = (square - 2 * mean * total + count * mean**2) / variance
        in_state = (states[own] == np.arange(STATES)[:, None]).astype(np.float32)
        evidence.counts[phone] = (in_state @ shares).swapaxes(0, 1)
        evidence.expected[phone] = (in_state @ weights).swapaxes(0, 1)
    visited = _states_of_senones()[visits]
    for sums, amounts in zip(evidence.durations, (np.maximum(lengths, 1), None), strict=True):
        sums[...] = np.bincount(visited, amounts, sums.size).reshape(sums.shape)
    return evidence


def estimate(evidence: FrameSums) -> Parameters:
    english = english_parameters()
    count, deviations = evidence.counts.sum(axis=1)[..., None], np.sqrt(english.variances)
    # A Gaussian that few frames fell to moves as its phone does. A few English ones have next to no variance.
    precisions = 1 / np.maximum(english.variances, 1)
    frames = count.sum(axis=2, keepdims=True)
    shift = (evidence.distances * deviations * precisions).sum(axis=2, keepdims=True) / (
        (count * precisions).sum(axis=2, keepdims=True) + 1e-9
    )
    shift = shift * frames / (frames + SHIFT_PRIOR) / deviations
    move = (evidence.distances + MEAN_PRIOR * shift) / (count + MEAN_PRIOR)
    scatter = np.maximum(evidence.squares - 2 * move * evidence.distances + count * move**2, count / 10)

    ratios = ((evidence.counts + WEIGHT_PRIOR) / (evidence.expected + WEIGHT_PRIOR)).astype(np.float32)
    weights = english.weights * ratios.reshape(-1, STREAMS, GAUSSIANS)[_states_of_senones()]
    weights *= english.weights.sum(axis=-1, keepdims=True) / weights.sum(axis=-1, keepdims=True)

    spent, visits = evidence.durations
    usual = 1 / (1 - english.stay)
    tempo = (spent.sum() + DURATION_PRIOR) / ((visits * usual).sum() + DURATION_PRIOR)
    lasting = (spent + DURATION_PRIOR * tempo * usual) / (visits + DURATION_PRIOR)
    stay = 1 - 1 / lasting.clip(SHORTEST_STATE, LONGEST_STATE)
    stay[SILENCE] = english.stay[SILENCE]
    return Parameters(
        english.means + move * deviations,
        english.variances * (scatter + VARIANCE_PRIOR) / (count + VARIANCE_PRIOR),
        weights,
        english.triphones,
        stay,
    )


def pack(evidence: FrameSums) -> bytes:
    """Round the evidence to the layout `PACKED`."""
    count = evidence.counts.sum(axis=1)[..., None]
    seen, count = count >= _LEAST_COUNT, np.maximum(count, _LEAST_COUNT)
    packed = np.zeros((), PACKED)
    packed["means"] = np.rint(seen * _MEAN_STEPS * evidence.distances / count).clip(-127, 127)
    squares = np.log2(np.maximum(evidence.squares / count, 1e-3))
    packed["squares"] = np.rint(seen * _LOG_STEPS * squares).clip(-127, 127)
    for name, counts in (("counts", evidence.counts), ("expected", evidence.expected)):
        packed[name] = np.rint(_LOG_STEPS * np.log2(1 + counts)).clip(0, 255)
    packed["durations"] = evidence.durations
    return packed.tobytes()


def unpack(data: bytes) -> FrameSums:
    packed = np.frombuffer(data, PACKED)[0]
    counts, expected = (2 ** (packed[name] / _LOG_STEPS) - 1 for name in ("counts", "expected"))
    count = counts.sum(axis=1)[..., None]
    distances, squares = count * packed["means"] / _MEAN_STEPS, count * 2 ** (packed["squares"] / _LOG_STEPS)
    return FrameSums(distances, squares, counts, expected, packed["durations"].astype(np.float64))


@cache
def _states_of_senones() -> Ints:
    """For each senone, its phone * STATES + its state."""
    english = english_parameters()
    states = np.zeros(len(english.weights), np.int32)
    states[english.triphones] = np.arange(PHONE_COUNT * STATES).reshape(PHONE_COUNT, 1, 1, STATES)
    return states
