"""Re-estimating the acoustic model, and the file that holds the result."""

import zlib

import numpy as np
import pytest

from corpus.align.model_file import model_bytes, parse_model, read_model
from corpus.align.sphinx.estimation import PACKED, estimate, gather, pack, pooled, unpack
from corpus.align.sphinx.model import PHONE_IDS, STATES, build_model, english_parameters
from corpus.errors import EmphoraError
from corpus.records.learnt import LearntModel

NOTHING = LearntModel("mis", 12.5, ("0123456789abcdef",), pack(pooled([])))
WHOLE = model_bytes(NOTHING)


def test_without_evidence_the_model_is_the_english_one():
    english, learnt = english_parameters(), estimate(unpack(NOTHING.evidence))
    for name in ("means", "variances", "weights"):
        assert np.allclose(getattr(learnt, name), getattr(english, name), rtol=1e-5)


def test_a_phone_moves_toward_its_frames_and_no_other_does():
    english, phone = english_parameters(), PHONE_IDS["AA"]
    senones = np.full(2000, phone * STATES + 1, np.int32)
    centre = np.einsum("sg,sgd->sd", english.weights[senones[0]], english.means[phone])
    frames = (centre + np.random.default_rng(0).normal(0, 3, (len(senones), *centre.shape))).astype(
        np.float32
    )
    frames[:, 0, 2] += 15
    learnt = estimate(unpack(pack(gather(frames, senones, senones[:100], np.full(100, 20, np.int32)))))
    moved = np.einsum("g,gd->d", learnt.weights[senones[0], 0], learnt.means[phone, 0]) - centre[0]
    assert 10 < moved[2] < 17 and learnt.stay[phone, 1] > 0.9 > english.stay[phone, 1]
    assert np.array_equal(np.delete(learnt.means, phone, 0), np.delete(english.means, phone, 0))


@pytest.mark.filterwarnings("error")
def test_any_evidence_gives_a_model_of_finite_numbers():
    model = build_model(estimate(unpack(np.random.default_rng(0).bytes(PACKED.itemsize))))
    assert all(np.isfinite(part).all() for part in model)


def test_a_model_is_read_as_it_was_written(tmp_path):
    (tmp_path / "model").write_bytes(WHOLE)
    assert read_model(tmp_path / "model") == NOTHING
    with pytest.raises(EmphoraError, match="missing cannot be read"):
        read_model(tmp_path / "missing")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not one of Emphora's"),
        (b"PK\x03\x04", "not one of Emphora's"),
        (WHOLE.replace(b"model 1", b"model 2"), "format 2"),
        (WHOLE[:30], "damaged"),
        (WHOLE[:-200], "damaged"),
        (WHOLE.replace(b"12.5", b"13.5"), "damaged"),
        (b"emphora acoustic model 1\n[]\n", "damaged"),
        (b"\n".join([*WHOLE.split(b"\n")[:2], zlib.compress(bytes(10 * PACKED.itemsize))]), "damaged"),
        (model_bytes(LearntModel("../mis", 1.0, (), NOTHING.evidence)), "damaged"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(EmphoraError, match=f"^given .*{cause}"):
        parse_model(content, "given")
