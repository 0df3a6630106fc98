"""Algorithm 1 under any parameters, against the paper's wording in exact arithmetic."""

from fractions import Fraction

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from labels.test_labels import algorithm_1
from properties.seeded import seeded

from corpus.labels.passages import SpokenWords, label_words
from corpus.labels.recipe import LabelRecipe

# Frames, syllables, and whether it is aligned. Few lengths make many ties.
WORDS = st.tuples(st.integers(5, 8) | st.integers(1, 300), st.integers(1, 3), st.integers(0, 5).map(bool))
SENTENCES = st.lists(st.lists(WORDS, min_size=1, max_size=12), min_size=1, max_size=4)
RECIPES = st.builds(
    LabelRecipe,
    scope=st.sampled_from(["sentence", "passage"]),
    low_percentile=st.integers(0, 49),
    high_percentile=st.integers(50, 100),
    threshold=st.integers(0, 30),
    rise=st.integers(0, 8),
    fall=st.integers(0, 8),
    stop_words=st.just(()),
)


def labelled(sentences, recipe, tempo=1.0):
    frames, syllables, aligned = map(
        np.array, zip(*(word for each in sentences for word in each), strict=True)
    )
    numbers = np.repeat(range(len(sentences)), list(map(len, sentences)))
    one, texts = np.zeros(len(frames), int), ["word"] * len(frames)
    words = SpokenWords("en", one, numbers, one, aligned, syllables, tempo * frames / 100, texts, texts)
    labels = label_words(words, recipe)
    assert not labels.levels[~aligned].any() and not labels.emphatic[~aligned].any()
    return list(zip(labels.levels[aligned].tolist(), labels.emphatic[aligned].tolist(), strict=True))


@seeded(200)
@given(SENTENCES, RECIPES)
def test_labels_equal_a_plain_reading_of_the_paper(sentences, recipe):
    durations = [
        [Fraction(frames, count) for frames, count, aligned in each if aligned] for each in sentences
    ]
    passage = [duration for each in durations for duration in each]
    assert labelled(sentences, recipe) == [
        label
        for each in filter(None, durations)
        for label in algorithm_1(each, each if recipe.scope == "sentence" else passage, recipe)
    ]


@seeded(100)
@given(SENTENCES, RECIPES, st.sampled_from([0.5, 0.9, 1.1, 3]))
def test_labels_do_not_depend_on_tempo(sentences, recipe, tempo):
    assert labelled(sentences, recipe, tempo) == labelled(sentences, recipe)
