"""Algorithm 1 of Chen and Pan (2017), over the aligned words of many sentences at once."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from corpus.labels.recipe import TOP_LEVEL, LabelRecipe

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

# Durations that differ by less than this many seconds differ only by rounding.
_TIE = 1e-9


def standard_durations(durations: Floats, syllables: Ints) -> Floats:
    """Divide each word's duration by its syllables (Equation 1). A word with none gets 0, for no value."""
    return durations / np.where(syllables > 0, syllables, np.inf)


def starts_of(groups: Ints) -> Flags:
    """Mark the first of each stretch of equal values."""
    starts = np.ones(len(groups), dtype=bool)
    starts[1:] = groups[1:] != groups[:-1]
    return starts


def group_percentiles(durations: Floats, groups: Ints, recipe: LabelRecipe) -> tuple[Floats, Floats]:
    """For each word, the low and high percentile of its group. A group's words are adjacent."""
    starts = starts_of(groups)
    group = np.cumsum(starts) - 1
    ordered = durations[np.lexsort((durations, group))]
    first, sizes = np.flatnonzero(starts), np.bincount(group)

    def percentile(percent: float) -> Floats:
        below, above, weight = _ranks(sizes, percent)
        lower, upper = ordered[first + below], ordered[first + above]
        return np.repeat(lower + weight * (upper - lower), sizes)

    return percentile(recipe.low_percentile), percentile(recipe.high_percentile)


def tallied_percentiles(tally: Counter[float], recipe: LabelRecipe) -> tuple[float, float]:
    """Return the low and high percentile from a count of each duration, for pools too large to list."""
    values = np.array(sorted(tally))
    reached = np.cumsum([tally[value] for value in values])

    def percentile(percent: float) -> float:
        below, above, weight = _ranks(reached[-1:], percent)
        lower, upper = values[np.searchsorted(reached, [below[0], above[0]], side="right")]
        return float(lower + weight[0] * (upper - lower))

    return percentile(recipe.low_percentile), percentile(recipe.high_percentile)


def emphatic_levels(durations: Floats, low: Floats, high: Floats) -> Ints:
    """Scale durations to levels from 1 to 30 between the two percentiles (step 1 of Algorithm 1).

    Where the percentiles are equal, a word that lies on them takes the middle level.
    """
    share = np.divide(durations - low, high - low, out=np.full(len(low), 0.5), where=has_spread(low, high))
    levels: Ints = np.floor(2 + (TOP_LEVEL - 2) * share + 0.5 + _TIE).astype(np.int64)
    levels[durations > high + _TIE] = TOP_LEVEL
    levels[durations < low - _TIE] = 1
    return levels


def has_spread(low: Floats, high: Floats) -> Flags:
    return high - low > _TIE


def binarize(levels: Ints, sentence_starts: Flags, recipe: LabelRecipe) -> Flags:
    """Mark the emphatic words (step 2 of Algorithm 1).

    Emphasis begins with a rise to a high level, and lasts while the level holds.
    """
    change = np.diff(levels, prepend=0)
    high = (levels > recipe.threshold) & ~sentence_starts
    begins = high & (change > recipe.rise)
    ends = ~begins & ~(high & (-change < recipe.fall))
    index = np.arange(len(levels))
    return np.maximum.accumulate(np.where(begins, index, -1)) > np.maximum.accumulate(
        np.where(ends, index, -1)
    )


def _ranks(sizes: Ints, percent: float) -> tuple[Ints, Ints, Floats]:
    """The two ranks that a percentile is interpolated between, and the weight of the upper one."""
    exact = (sizes - 1) * percent / 100
    below = np.floor(exact).astype(np.int64)
    return below, np.minimum(below + 1, sizes - 1), exact - below
