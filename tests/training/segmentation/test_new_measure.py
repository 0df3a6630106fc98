"""A boundary model reads the measures that it was trained on, whatever has been added since."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from contents import held_out_posteriors

import training
from corpus.errors import EmphoraError

TESTS = Path(__file__).parents[2]
RELEASED = TESTS / "released/0.1.0"

# Modules copy the list of measures when they are imported, so it is extended in a new process.
WITH_A_NEW_MEASURE = """
import json, sys
from corpus.prosody import features

features.FEATURES = (features.FEATURES[0]._replace(name="brand_new"), *features.FEATURES)
features.NAMES = ("brand_new", *features.NAMES)

tests, talks, out, *models = sys.argv[1:]
sys.path.append(tests)
import training
from contents import held_out_posteriors

training.train_segmenter(talks, out, model="boosted")
print(json.dumps([held_out_posteriors(training.load_segmenter(each), talks) for each in models]))
"""


@pytest.mark.slow
def test_a_new_measure_changes_no_saved_model(tmp_path):
    talks, newer = RELEASED / "talks", tmp_path / "newer"
    training.train_segmenter(talks, tmp_path / "today", model="boosted")
    models = [tmp_path / "today", *(RELEASED / kind for kind in ("bilstm", "boosted", "hmm"))]
    command = [sys.executable, "-c", WITH_A_NEW_MEASURE, TESTS, talks, newer, *models]
    after = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    for model, posteriors in zip(models, after, strict=True):
        before = held_out_posteriors(training.load_segmenter(model), talks)
        assert posteriors == pytest.approx(before, abs=1e-6) and len(set(before)) > 1, model

    with pytest.raises(EmphoraError, match="needs the measure brand_new; upgrade Emphora"):
        held_out_posteriors(training.load_segmenter(newer), talks)
