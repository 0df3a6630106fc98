"""LightGBM's trees, grown in a process of their own and applied without LightGBM.

On macOS, PyTorch and LightGBM each bring an OpenMP runtime, and a process that loads both crashes.
"""

import pickle
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpus.errors import EmphoraError
from corpus.support.compiled import Doubles, Floats
from training.segmentation.hmm.trees import Forest, chances

Rows = tuple[Floats, NDArray[np.int8]]  # features and labels

_PROGRAM = Path(__file__).with_name("lightgbm_program.py")
# Bits of a node's `decision_type`.
_UNKNOWN_GOES_LEFT, _SAW_UNKNOWN = 2, 8


class Booster:
    """A model in LightGBM's text format. A damaged one raises ValueError."""

    def __init__(self, text: str) -> None:
        self.text = text
        body, ending, _ = text.partition("\nend of trees\n")
        header, *trees = (
            dict(line.split("=", 1) for line in part.splitlines() if "=" in line)
            for part in body.split("\nTree=")
        )
        if not (ending and trees):
            raise ValueError("the model is cut short")
        try:
            self._columns = int(header["max_feature_idx"]) + 1
            self._forest = _forest(trees, self._columns)
        except KeyError as missing:
            raise ValueError(f"the model lacks {missing}") from None

    def log_odds(self, rows: Floats) -> Doubles:
        if rows.shape[1] != self._columns:
            raise EmphoraError("the model's trees were grown on other features; train it again")
        return chances(self._forest, rows) * len(self._forest.roots)


def grow(parameters: dict[str, Any], train: Rows, dev: Rows, most_trees: int, patience: int) -> Booster:
    """Add trees until `patience` of them have not improved the loss on `dev`."""
    job = pickle.dumps((parameters, train, dev, most_trees, patience))
    # -P keeps this folder's modules from hiding the libraries of the same names.
    done = subprocess.run([sys.executable, "-P", _PROGRAM], input=job, capture_output=True)
    if done.returncode:
        lines = done.stderr.decode(errors="replace").strip().splitlines()
        raise EmphoraError(f"LightGBM failed: {lines[-1] if lines else 'it may have run out of memory'}")
    return Booster(done.stdout.decode())


def _forest(trees: list[dict[str, str]], columns: int) -> Forest:
    """Lay out each tree as its inner nodes and then its leaves, which LightGBM numbers -1, -2 and so on."""
    roots, nodes, count = [], [], 0
    for tree in trees:
        column, kind, left, right = np.array(
            [tree[name].split() for name in ("split_feature", "decision_type", "left_child", "right_child")],
            np.int32,
        )
        threshold, leaves = (np.array(tree[name].split(), np.float64) for name in ("threshold", "leaf_value"))
        inner = len(column)
        # Where training met no unknown value, LightGBM takes one for zero.
        goes_left = np.where(kind & _SAW_UNKNOWN, kind & _UNKNOWN_GOES_LEFT, threshold >= 0)
        children = np.column_stack([left, right, np.where(goes_left, left, right)])
        children = np.where(children < 0, inner - children - 1, children)
        # The compiled walk checks no index, and must end.
        leads_down = (np.arange(inner)[:, None] < children) & (children <= 2 * inner)
        if len(leaves) != inner + 1 or not (leads_down.all() and ((column >= 0) & (column < columns)).all()):
            raise ValueError("a tree is damaged")
        padding = (0, len(leaves))
        nodes.append(
            (
                np.pad(column, padding, constant_values=-1),
                np.pad(threshold, padding),
                np.pad(children + count, (padding, (0, 0))).astype(np.int32),
                np.pad(leaves, (inner, 0)),
            )
        )
        roots.append(count)
        count += inner + len(leaves)
    column, threshold, children, values = map(np.concatenate, zip(*nodes, strict=True))
    return Forest(np.array(roots, np.int32), column, threshold, children, values, np.zeros(0, np.int32))
