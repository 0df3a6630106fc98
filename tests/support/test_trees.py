import json

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from corpus.support.trees import Trees, fit_trees


def test_trees_that_went_through_json_predict_as_scikit_learn_does():
    chance = np.random.default_rng(0)
    features = chance.normal(size=(600, 4)).astype(np.float32)
    answers = features[:, 0] * features[:, 1] > 0
    features[answers & (chance.random(600) < 0.3), 2] = np.nan
    trees = Trees(*json.loads(json.dumps(fit_trees(features, answers, count=20), allow_nan=False)))
    theirs = HistGradientBoostingClassifier(max_iter=20, max_leaf_nodes=8, l2_regularization=1.0)
    expected = theirs.fit(features, answers).decision_function(features)
    assert np.allclose(trees.log_odds(features), expected, atol=1e-3)
    assert ((expected > 0) == answers).mean() > 0.8
