"""Word classes that minimise the perplexity of a class bigram model (Brown et al. 1992).

The objective is Brown's. The search is the exchange algorithm (Martin et al. 1998), which moves one word at a
time to its best class and takes seconds where merging takes hours.
"""

from collections.abc import Sequence

import numba
import numpy as np
from scipy.sparse import coo_array

from corpus.support.compiled import Doubles, Ints, cached
from training.segmentation.hmm.ngrams import RESERVED

_PASSES = 8

# A sparse matrix by rows: where each row starts, then each entry's column and count.
_Neighbours = tuple[Ints, Ints, Ints]


def induce(texts: Sequence[Ints], size: int, count: int) -> Ints:
    """Return the class of each token. Tokens must be numbered from the most frequent.

    The reserved tokens, the boundary among them, each keep a class to themselves and still shape the others.
    """
    before, after = (np.concatenate([text[part] for text in texts]) for part in (np.s_[:-1], np.s_[1:]))
    pairs = coo_array((np.ones(len(before), np.int32), (before, after)), shape=(size, size))
    classes = np.minimum(np.arange(size, dtype=np.int32), RESERVED + count - 1)
    table = np.zeros((RESERVED + count, RESERVED + count), np.int32)
    np.add.at(table, (classes[before], classes[after]), 1)
    following, preceding = (
        (rows.indptr, rows.indices, rows.data) for rows in (pairs.tocsr(), pairs.T.tocsr())
    )
    amounts = np.arange(len(before) + 1, dtype=np.float64)
    n_log_n = amounts * np.log(np.maximum(amounts, 1))
    for _ in range(_PASSES):
        if not _exchange(classes, table, following, preceding, n_log_n):
            break
    return classes


@cached
@numba.njit()
def _by_class(neighbours: _Neighbours, token: int, classes: Ints, count: int) -> tuple[Ints, int]:
    """Count how often the token stands beside each class and, separately, beside itself."""
    starts, others, times = neighbours
    beside, itself = np.zeros(count, np.int32), 0
    for at in range(starts[token], starts[token + 1]):
        if others[at] == token:
            itself = times[at]
        else:
            beside[classes[others[at]]] += times[at]
    return beside, itself


@cached
@numba.njit()
def _exchange(
    classes: Ints, table: Ints, following: _Neighbours, preceding: _Neighbours, n_log_n: Doubles
) -> int:
    """Move each word to its best class, and return how many words moved."""
    count, moved = len(table), 0
    as_first, as_second = table.sum(axis=1), table.sum(axis=0)
    for token in range(RESERVED, len(classes)):
        after, itself = _by_class(following, token, classes, count)
        before, _ = _by_class(preceding, token, classes, count)
        firsts, seconds = after.sum() + itself, before.sum() + itself
        old = classes[token]
        table[old, :] -= after
        table[:, old] -= before
        table[old, old] -= itself
        as_first[old] -= firsts
        as_second[old] -= seconds

        afters, befores = np.nonzero(after)[0], np.nonzero(before)[0]
        gains = np.full(count, -np.inf)
        for new in range(RESERVED, count):
            within = table[new, new]
            gain = n_log_n[within + after[new] + before[new] + itself] - n_log_n[within]
            gain -= n_log_n[as_first[new] + firsts] - n_log_n[as_first[new]]
            gain -= n_log_n[as_second[new] + seconds] - n_log_n[as_second[new]]
            for other in afters:
                if other != new:
                    gain += n_log_n[table[new, other] + after[other]] - n_log_n[table[new, other]]
            for other in befores:
                if other != new:
                    gain += n_log_n[table[other, new] + before[other]] - n_log_n[table[other, new]]
            gains[new] = gain

        best = gains.argmax() if gains.max() > gains[old] + 1e-6 else old
        table[best, :] += after
        table[:, best] += before
        table[best, best] += itself
        as_first[best] += firsts
        as_second[best] += seconds
        classes[token] = best
        moved += best != old
    return moved
