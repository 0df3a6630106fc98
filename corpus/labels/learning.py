"""Fit a labeller to a user's answers, and score it on words that it was not fitted on."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpus.labels.agreement import area_under_curve, cohen_kappa
from corpus.labels.prominence import score_with
from corpus.prosody.speech import Floats, Ints
from corpus.support.trees import Trees, fit_trees

FEWEST_OF_EACH = 10  # answers of yes, and of no
_FOLDS = 5
_MOST_COPIES = 4


def fit_labeller(inputs: NDArray[np.float64], strengths: Floats) -> Trees:
    """Fit trees to rows of `learner_inputs`, given how strongly the user marked each, from 0 to 1."""
    return fit_to_shares(inputs, strengths, count=150, leaves=6, rate=0.08, leaf_size=5, feature_share=0.1)


def fit_to_shares(inputs: NDArray[np.float64], shares: Floats, **options: Any) -> Trees:
    """Fit trees whose chance of a yes is the expected share.

    A row is repeated, as a yes for its share of the times: scikit-learn is ten times as slow with weights.
    """
    copies = min(len(np.unique(shares)) - 1, _MOST_COPIES)
    answers = shares > (np.arange(copies)[:, None] + 0.5) / copies
    return fit_trees(np.tile(inputs, (copies, 1)), answers.ravel(), **options)


def score_held_back(
    inputs: NDArray[np.float64], strengths: Floats, groupings: Mapping[str, Ints], cutoff: float
) -> dict[str, Any]:
    """Score each group's words by trees that were fitted on other groups.

    The first of the `groupings` is used that leaves both answers to learn from, whichever part is held back.
    """
    answers = strengths >= 0.5
    for unit, groups in groupings.items():
        folds = np.unique(groups, return_inverse=True)[1] % _FOLDS
        parts = [folds == fold for fold in np.unique(folds)]
        if all(min(answers[~part].sum(), (~answers[~part]).sum()) >= FEWEST_OF_EACH / 2 for part in parts):
            scores = np.zeros(len(answers))
            for part in parts:
                scores[part] = score_with(fit_labeller(inputs[~part], strengths[~part]), inputs[part])
            figures = {
                "auc": area_under_curve(answers, scores),
                "kappa": cohen_kappa(
                    Counter(zip(answers.tolist(), (scores >= cutoff).tolist(), strict=True))
                ),
                "shipped_auc": area_under_curve(answers, inputs[:, 0]),
            }
            rounded = {name: figure and round(figure, 3) for name, figure in figures.items()}
            return {"held_back": unit, "groups": len(np.unique(groups)), **rounded}
    return {"held_back": None}
