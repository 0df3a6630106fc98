"""Trigram models under interpolated modified Kneser-Ney smoothing (Chen and Goodman 1998)."""

from collections.abc import Iterable
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from corpus.support.compiled import Doubles, Floats, Ints, cached

# The sentence boundary is a token like any other, so histories reach across it. START and END frame a stream.
UNKNOWN, START, END, BOUNDARY = range(4)
RESERVED = 4

# For counts too few or too even to estimate discounts from: a small tag set's unigrams, say. KenLM's choice.
_FALLBACK_DISCOUNTS = np.array([0, 0.5, 1, 1.5])

_Longs = NDArray[np.int64]


class Trigrams(NamedTuple):
    """A trie of natural-log probabilities. An entry's children run from its `*_start` to the next one's."""

    unigram: Floats
    unigram_backoff: Floats
    bigram_start: Ints
    bigram_token: Ints
    bigram: Floats
    bigram_backoff: Floats
    trigram_start: Ints
    trigram_token: Ints
    trigram: Floats


def estimate(texts: Iterable[Ints], size: int) -> Trigrams:
    """Estimate a model from texts whose tokens are all below `size`. No text may be empty."""
    tokens = np.concatenate([part for text in texts for part in ([START], text, [END])]).astype(np.int64)
    inside = tokens[1:] != START
    pairs, places, pair_counts = np.unique(
        (tokens[:-1] * size + tokens[1:])[inside], return_inverse=True, return_counts=True
    )
    pair_at = np.zeros(len(inside), np.int64)
    pair_at[inside] = places
    whole = inside[:-1] & inside[1:]
    triples, triple_counts = np.unique((pair_at[:-1] * size + tokens[2:])[whole], return_counts=True)
    first, second = np.divmod(pairs, size)
    history, third = np.divmod(triples, size)
    suffix = np.searchsorted(pairs, second[history] * size + third)

    # A lower order counts the different tokens that come before an n-gram, unless none can.
    pair_counts = np.where(first == START, pair_counts, np.bincount(suffix, minlength=len(pairs)))
    token_counts = np.bincount(second, minlength=size)

    uniform = np.full(size, 1 / (size - 1))  # START is never predicted
    unigram, _ = _interpolate(token_counts, np.zeros(size, np.int64), 1, uniform)
    bigram, unigram_backoff = _interpolate(pair_counts, first, size, unigram[second])
    trigram, bigram_backoff = _interpolate(triple_counts, history, len(pairs), bigram[suffix])
    return Trigrams(
        _log(unigram),
        _log(unigram_backoff),
        np.searchsorted(first, np.arange(size + 1)).astype(np.int32),
        second.astype(np.int32),
        _log(bigram),
        _log(bigram_backoff),
        np.searchsorted(history, np.arange(len(pairs) + 1)).astype(np.int32),
        third.astype(np.int32),
        _log(trigram),
    )


def _log(values: Doubles) -> Floats:
    return np.log(values).astype(np.float32)


def _discounts(counts: _Longs) -> Doubles:
    """Return the Kneser-Ney discounts for counts of 0, 1, 2, and 3 or more."""
    seen = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    if not seen[:3].all():
        return _FALLBACK_DISCOUNTS
    times = np.arange(1, 4)
    discounts = times - (times + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:3]
    return np.append(0, discounts) if (discounts > 0).all() else _FALLBACK_DISCOUNTS


def _interpolate(counts: _Longs, history: _Longs, histories: int, lower: Doubles) -> tuple[Doubles, Doubles]:
    """Return each n-gram's probability, and each history's back-off weight."""
    taken = _discounts(counts)[np.minimum(counts, 3)]
    totals = np.bincount(history, counts, histories)
    left = np.divide(np.bincount(history, taken, histories), totals, out=np.ones(histories), where=totals > 0)
    return (counts - taken) / totals[history] + left[history] * lower, left


@numba.njit(inline="always")
def _child(starts: Ints, tokens: Ints, parent: int, token: int) -> int:
    low, stop = starts[parent], starts[parent + 1]
    size = stop - low
    while size > 1:
        half = size >> 1
        low += half * (tokens[low + half] <= token)
        size -= half
    return low if size == 1 and tokens[low] == token else -1


@cached
@numba.njit()
def bigram_places(model: Trigrams, first: Ints, second: Ints) -> Ints:
    """Return the index of each pair of tokens among the bigrams, or -1 if it was never seen."""
    starts, tokens = model.bigram_start, model.bigram_token
    places = np.empty(len(first), np.int32)
    for at in range(len(first)):
        places[at] = _child(starts, tokens, first[at], second[at])
    return places


@cached
@numba.njit()
def log_probabilities_at(model: Trigrams, history: Ints, pair: Ints, second: Ints, third: Ints) -> Floats:
    """Return trigram log probabilities, given the bigram indexes of the first two and last two tokens."""
    starts, tokens = model.trigram_start, model.trigram_token
    result = np.zeros(len(third), np.float32)
    for at in range(len(third)):
        if history[at] >= 0:
            triple = _child(starts, tokens, history[at], third[at])
            if triple >= 0:
                result[at] = model.trigram[triple]
                continue
            result[at] = model.bigram_backoff[history[at]]
        if pair[at] >= 0:
            result[at] += model.bigram[pair[at]]
        else:
            result[at] += model.unigram_backoff[second[at]] + model.unigram[third[at]]
    return result


def log_probabilities(model: Trigrams, first: Ints, second: Ints, third: Ints) -> Floats:
    """Return log P(third | first, second) for each position in the three arrays."""
    history, pair = bigram_places(model, first, second), bigram_places(model, second, third)
    return log_probabilities_at(model, history, pair, second, third)
