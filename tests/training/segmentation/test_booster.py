"""Boosted trees are grown and applied without loading LightGBM beside PyTorch, which crashes on macOS."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from training.segmentation.learned.booster import Booster, grow

RELEASED = (Path(__file__).parents[2] / "released/0.1.0/boosted/boosted.txt").read_text()
LIGHTGBM_PREDICTS = """
import pickle, sys, lightgbm
jobs = pickle.load(sys.stdin.buffer)
odds = [lightgbm.Booster(model_str=text).predict(rows, raw_score=True) for text, rows in jobs]
pickle.dump(odds, sys.stdout.buffer)
"""


def test_the_trees_give_what_lightgbm_gives_which_is_never_loaded():
    import training.segmentation.learned.blend  # noqa: F401

    random = np.random.default_rng(0)
    rows = random.normal(size=(900, 119)).round(1).astype(np.float32)
    labels = (rows[:, 0] + rows[:, 1] * rows[:, 2] > 0).astype(np.int8)
    rows[::3, 0] = np.nan
    parameters = {"objective": "binary", "verbosity": -1}
    grown = grow(parameters, (rows[:600], labels[:600]), (rows[600:], labels[600:]), 20, 5)
    rows[random.random(rows.shape) < 0.1] = np.nan  # also in columns that had no unknown value

    boosters = [grown, Booster(RELEASED)]
    job = pickle.dumps([(each.text, rows) for each in boosters])
    expected = pickle.loads(subprocess.check_output([sys.executable, "-c", LIGHTGBM_PREDICTS], input=job))
    for booster, odds in zip(boosters, expected, strict=True):
        assert odds.std() > 0
        assert booster.log_odds(rows) == pytest.approx(odds, abs=1e-12)
    assert "lightgbm" not in sys.modules


def test_a_tree_may_be_a_single_leaf():
    fields = "split_feature=\nthreshold=\ndecision_type=\nleft_child=\nright_child=\nleaf_value=-2"
    booster = Booster(f"tree\nmax_feature_idx=0\n\nTree=0\n{fields}\n\nend of trees\n")
    assert list(booster.log_odds(np.zeros((2, 1), np.float32))) == [-2, -2]


@pytest.mark.parametrize(
    ("whole", "damaged"),
    [
        ("end of trees", ""),
        ("left_child=1 ", "left_child=0 "),
        ("left_child=1 ", "left_child=99 "),
        ("left_child=1 ", "left_child="),
        ("split_feature=2 ", "split_feature=119 "),
        ("leaf_value=", "leaf="),
    ],
)
def test_a_damaged_model_is_refused(whole, damaged):
    with pytest.raises(ValueError):
        Booster(RELEASED.replace(whole, damaged, 1))
