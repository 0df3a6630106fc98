"""The same sound gives the same numbers, however many threads BLAS may use."""

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from corpus.align.sphinx.features import compute_cepstra
from corpus.audio.decode import mix
from corpus.audio.tracks import RATE, compute_tracks
from corpus.support.blas import one_blas_thread

NOISE = np.random.default_rng(0).normal(0, 0.02, (12 * RATE + 5, 6)).astype(np.float32)
VOICE = np.sin(np.arange(len(NOISE), dtype=np.float32) / 20) / 4 + NOISE[:, 0]


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


@pytest.mark.parametrize(
    "compute",
    [lambda: compute_tracks([VOICE]), lambda: compute_cepstra([VOICE]).frames, lambda: mix(NOISE)],
    ids=["tracks", "cepstra", "mix"],
)
def test_the_number_of_threads_changes_no_digit(compute):
    with threadpool_limits(1):
        expected = compute()
    for threads in (2, 3):
        with threadpool_limits(threads):
            np.testing.assert_equal(compute(), expected)


def test_the_limit_lasts_until_its_last_holder_leaves():
    first, second = one_blas_thread(), one_blas_thread()
    with threadpool_limits(2):
        before = blas_threads()
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert not before or 1 in blas_threads()
        assert blas_threads() == before
