import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from properties.seeded import seeded

from corpus.text.diff import equal_runs, stretches


def words(draw, kinds, count):
    return [str(draw.randrange(kinds)) for _ in range(count)]


@seeded(60)
@given(
    st.integers(), st.sampled_from([5, 30, 5000]), st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)))
)
def test_stretches_cover_both_series_in_order(seed, kinds, choices):
    draw = random.Random(seed)
    parts = [words(draw, kinds, count) for count in (0, 2, 20, 90)]
    a, b = ([word for choice in choices[:12] for word in parts[choice[side]]] for side in (0, 1))
    pairs = list(stretches(a, b))
    assert [[index for pair in pairs for index in pair[side]] for side in (0, 1)] == [
        list(range(len(each))) for each in (a, b)
    ]
    assert all(a[i : i + size] == b[j : j + size] != [] for i, j, size in equal_runs(a, b))


@pytest.mark.parametrize(("kinds", "period"), [(5000, 40_000), (5000, 500), (5000, 20), (10, 40_000)])
def test_a_long_text_is_followed_however_it_repeats(kinds, period):
    draw = random.Random(0)
    printed = words(draw, kinds, period) * (40_000 // period)
    heard = [word if index % 21 else "wrong" for index, word in enumerate(printed)]
    runs = equal_runs(printed, heard)
    assert sum(run.size for run in runs if run.a == run.b) > 0.99 * (len(heard) - heard.count("wrong"))
