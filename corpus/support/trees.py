"""Small boosted trees that answer yes or no. scikit-learn fits them, and they are kept as plain numbers."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from threadpoolctl import threadpool_limits

_LARGEST = 1e30  # JSON has no infinity, which is the threshold of a split between numbers and NaN


class Trees(NamedTuple):
    """A fitted classifier. It passes through JSON as a list, and `Trees(*that_list)` brings it back.

    A tree is a list of nodes, the root first. A leaf is `[value]`, and a split is
    `[feature, threshold, whether NaN goes left, left node, right node]`.
    """

    baseline: float
    trees: list[list[list[Any]]]

    def log_odds(self, features: ArrayLike) -> NDArray[np.float64]:
        """Return the log-odds of a yes for each row of [row, feature]."""
        columns = np.ascontiguousarray(np.asarray(features, np.float32).T)
        total = np.full(columns.shape[1], self.baseline)
        for nodes in self.trees:
            total += np.array([node[0] for node in nodes], float).take(_leaves(nodes, 0, columns))
        return total


def fit_trees(
    features: ArrayLike,
    answers: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    count: int = 100,
    leaves: int = 8,
    rate: float = 0.1,
    leaf_size: int = 20,
    feature_share: float = 1.0,
) -> Trees:
    """Fit `count` trees of up to 128 `leaves` to rows of [row, feature], where NaN means unknown.

    `answers` must hold both true and false. The same rows in the same order always give the same trees.
    """
    from sklearn.ensemble import HistGradientBoostingClassifier

    features = np.array(features, np.float32)
    features[:, np.isnan(features).all(axis=0)] = 0
    booster = HistGradientBoostingClassifier(
        learning_rate=rate,
        max_iter=count,
        max_leaf_nodes=leaves,
        min_samples_leaf=leaf_size,
        l2_regularization=1.0,
        max_features=feature_share,
        early_stopping=False,
        random_state=0,
    )
    # Threads gain little on so few rows, and on a busy machine they wait for one another.
    with threadpool_limits(1):
        booster.fit(features, np.asarray(answers, bool), weights)
    # scikit-learn has no public way to read these trees; a test holds the two predictions equal.
    trees = [list(map(_node, tree.nodes)) for (tree,) in booster._predictors]
    return Trees(round(float(booster._baseline_prediction.item()), 5), trees)


def _node(node: Any) -> list[Any]:
    if node["is_leaf"]:
        return [round(float(node["value"]), 5)]
    threshold, nan_goes_left = min(float(node["num_threshold"]), _LARGEST), bool(node["missing_go_to_left"])
    return [int(node["feature_idx"]), threshold, nan_goes_left, int(node["left"]), int(node["right"])]


def _leaves(nodes: list[list[Any]], at: int, columns: NDArray[np.float32]) -> NDArray[np.uint8]:
    """Find the leaf that each row reaches. Trying every split on every row is quicker than following rows."""
    if len(nodes[at]) == 1:
        return np.full(columns.shape[1], at, np.uint8)
    feature, threshold, nan_goes_left, left, right = nodes[at]
    values, threshold = columns[feature], np.float64(threshold)
    goes_left = ~(values > threshold) if nan_goes_left else values <= threshold
    reached: NDArray[np.uint8] = _leaves(nodes, left, columns) * goes_left
    reached += _leaves(nodes, right, columns) * ~goes_left
    return reached
