"""Bagged decision trees with ensemble sampling (Liu et al. 2006), kept as plain arrays."""

from collections.abc import Iterator
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from corpus.support.compiled import Doubles, Flags, Floats, Ints, cached

# The only pruning: a leaf holds at least this share of its tree's samples, and twenty if it can spare them.
_LEAF_SHARE, _SMALLEST_LEAF = 0.002, 20
# Rows go down a tree together, a level at a time: one alone waits on a branch that cannot be foreseen.
_BLOCK = 256


class Forest(NamedTuple):
    """The nodes of all trees, end to end. A leaf's column is negative."""

    roots: Ints
    column: Ints
    threshold: Doubles
    children: Ints  # [node, at most the threshold | above it | unknown]
    boundary: Floats  # the chance of one, were both events equally common
    samples: Ints


def grow(features: Floats, labels: Flags, trees: int, seed: int, most: int | None = None) -> Forest:
    """Grow a forest in which each tree sees at most `most` boundaries, and as many other words."""
    from sklearn.tree import DecisionTreeClassifier

    random = np.random.default_rng(seed)
    samples = _balanced_bootstraps(labels, most or len(labels), random)
    roots, nodes, count = [], [], 0
    for _ in range(trees):
        rows = next(samples)
        leaf = max(min(_SMALLEST_LEAF, len(rows) // 10 + 1), round(_LEAF_SHARE * len(rows)))
        learner = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=leaf, random_state=seed)
        tree = learner.fit(features[rows], labels[rows]).tree_
        left, right, size = tree.children_left, tree.children_right, tree.n_node_samples
        children = np.column_stack([left, right, np.where(tree.missing_go_to_left, left, right)]) + count
        smoothed = (tree.value[:, 0, 1] * size + 0.5) / (size + 1)
        nodes.append((tree.feature, tree.threshold, children, smoothed, size))
        roots.append(count)
        count += tree.node_count
    column, threshold, children, boundary, sizes = (np.concatenate(part) for part in zip(*nodes, strict=True))
    return Forest(
        np.array(roots, np.int32),
        column.astype(np.int32),
        threshold,
        children.astype(np.int32),
        boundary.astype(np.float32),
        sizes.astype(np.int32),
    )


def _balanced_bootstraps(
    labels: Flags, most: int, random: np.random.Generator
) -> Iterator[NDArray[np.int64]]:
    """Yield balanced samples. The commoner event is split into sets as large as the rarer, so all is used."""
    rare, common = sorted((np.flatnonzero(labels), np.flatnonzero(~labels)), key=len)
    size = min(len(rare), most)
    while True:
        for part in np.array_split(random.permutation(common), len(common) // size):
            yield np.concatenate([random.choice(rare, size), random.choice(part, size)])


@cached
@numba.njit()
def chances(forest: Forest, features: Floats) -> Doubles:
    """Return for each row the probability of a boundary, averaged over the trees."""
    column, threshold, children = forest.column, forest.threshold, forest.children
    result = np.zeros(len(features))
    nodes, moving = np.zeros(_BLOCK, np.uint32), np.zeros(_BLOCK, np.uint32)
    for first in range(0, len(features), _BLOCK):
        block = features[first : first + _BLOCK]
        for root in forest.roots:
            nodes[:] = root
            count = len(block) if column[root] >= 0 else 0
            for row in range(count):
                moving[row] = row
            while count:
                stepped, count = count, 0
                for at in range(stepped):
                    place = moving[at]
                    node = nodes[place]
                    value = block[place, np.uint32(column[node])]
                    nodes[place] = children[node, np.uint32((value > threshold[node]) + 2 * np.isnan(value))]
                    moving[count] = place
                    count += column[nodes[place]] >= 0
            for row in range(len(block)):
                result[first + row] += forest.boundary[nodes[row]]
    return result / len(forest.roots)


def usage(forest: Forest, columns: int) -> Doubles:
    """Return each column's share of the trees' questions, weighted by the samples at each node."""
    asked = np.flatnonzero(forest.column >= 0)
    tree = np.searchsorted(forest.roots, asked, "right") - 1
    shares = forest.samples[asked] / np.bincount(tree, forest.samples[asked])[tree]
    return np.bincount(forest.column[asked], shares, columns) / max(len(np.unique(tree)), 1)
