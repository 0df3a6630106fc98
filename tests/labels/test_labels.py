import math
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from made_up import column, recording, store

from corpus import UsageError
from corpus.labels import paper
from corpus.labels.recipe import LabelRecipe, SyllableSource
from corpus.records.passages import Book
from corpus.text.languages.stop_words import built_in_stop_words, read_stop_words
from corpus.text.syllable_counts import count_syllables, count_vowels

# Chen and Pan (2017), Table 2. Capitals are their bold face.
TABLE_2 = {
    "jim was LAID UP for FOUR DAYS and NIGHTS": "18 12 20 30 17 22 26 11 21",
    "but it was TOO DARK to SEE yet SO we MADE the CANOE FAST and SET IN her TO wait for DAYLIGHT": (
        "12 9 11 17 20 11 30 17 23 11 17 8 16 25 14 19 18 13 22 17 5 22"
    ),
    "i didn't need anybody to TELL ME that THAT was an AWFUL BAD SIGN and would FETCH ME some BAD LUCK "
    "so i was SCARED and most SHOOK the CLOTHES OFF of ME": (
        "30 9 14 14 13 18 28 13 22 14 11 18 25 30 13 9 27 28 14 19 24 20 22 10 25 7 12 24 9 16 20 7 30"
    ),
}


@pytest.mark.parametrize("sentence", TABLE_2)
def test_table_2_follows_from_its_levels(sentence):
    words, levels = sentence.split(), np.array(TABLE_2[sentence].split(), dtype=int)
    emphatic = paper.binarize(levels, np.arange(len(words)) == 0, LabelRecipe())
    kept = [word.lower() not in built_in_stop_words("en") for word in words]
    assert (emphatic & kept).tolist() == [word.isupper() for word in words]


def algorithm_1(durations, pool, recipe=LabelRecipe):
    """As the paper prints it, in exact arithmetic."""

    def percentile(percent):
        ordered, rank = sorted(pool), Fraction(percent, 100) * (len(pool) - 1)
        lower, upper = ordered[math.floor(rank)], ordered[math.ceil(rank)]
        return lower + (rank % 1) * (upper - lower)

    p5, p95 = percentile(recipe.low_percentile), percentile(recipe.high_percentile)
    levels, labels = [], []
    for duration in durations:
        share = (duration - p5) / (p95 - p5) if p95 > p5 else Fraction(1, 2)
        level = 30 if duration > p95 else 1 if duration < p5 else math.floor(2 + 28 * share + Fraction(1, 2))
        high = bool(levels) and level > recipe.threshold and p95 > p5
        rise = level - levels[-1] if levels else 0
        labels.append(high and (rise > recipe.rise or (-rise < recipe.fall and labels[-1])))
        levels.append(level)
    return list(zip(levels, labels, strict=True))


@pytest.mark.parametrize("scope", ["sentence", "passage", "speaker"])
def test_stored_labels_equal_a_plain_reading_of_the_paper(db, scope):
    random, passages = np.random.default_rng(1), []
    for number in range(4):
        sizes = random.integers(1, 30, 40)
        frames, syllables = (
            random.integers(5, 6 + 10 * number, sizes.sum()),
            random.integers(1, 4, sizes.sum()),
        )
        text = " ".join("Word" + " word" * (size - 1) + "." for size in sizes)
        phones = {index: "T AH " * count for index, count in enumerate(syllables)}
        book = Book(f"book {number}", f"reader {number % 2}")
        store(db, recording(text, frames / 100, book=book, phones=phones))
        durations = [Fraction(int(f), 100 * int(s)) for f, s in zip(frames, syllables, strict=True)]
        passages.append([list(part) for part in np.split(np.array(durations), np.cumsum(sizes)[:-1])])
    db.label(scope=scope)
    expected = []
    for number, passage in enumerate(passages):
        for sentence in passage:
            pooled = {"sentence": [[sentence]], "passage": [passage], "speaker": passages[number % 2 :: 2]}
            expected += algorithm_1(sentence, [d for each in pooled[scope] for part in each for d in part])
    assert list(db.sql("select level, emphatic from words order by book, position")) == expected


def test_only_aligned_words_get_labels_or_count_toward_percentiles(db):
    seconds, statuses = [0.1, 9, 0, 0.2, 0.3], {1: "doubtful", 2: "unspoken"}
    store(db, recording("One two three four five.", seconds, statuses=statuses))
    assert list(db.sql("select standard_duration, level, emphatic from words order by position")) == [
        (0.1, 1, False),
        (None, None, None),
        (None, None, None),
        (0.2, 16, True),
        (0.3, 30, True),
    ]


def test_a_stop_word_loses_its_label_but_carries_emphasis_on(db):
    store(db, recording("We saw the whale.", [0.1, 0.1, 0.4, 0.4]))
    assert column(db, "select pattern from sentences") == ["0001"]
    db.label(stop_words=["Whale"])
    assert column(db, "select pattern from sentences") == ["0010"]
    db.label(stop_words="none")
    assert column(db, "select pattern from sentences") == ["0011"]


def test_tallied_percentiles_equal_numpys():
    values = np.random.default_rng(2).integers(1, 40, 333) / 100
    found = paper.tallied_percentiles(Counter(values.tolist()), LabelRecipe())
    assert found == pytest.approx(np.percentile(values, [5, 95]))


@pytest.mark.parametrize(
    ("phones", "vowels"),
    [("V EH1 R IY0", 2), ("b ah_I t el_E", 2), ("ə b aw t", 2), ("b ɐ ʔ n̩", 2), ("spn", 0), ("sil", 0)],
)
def test_vowels_are_counted_in_any_english_phone_set(phones, vowels):
    assert count_vowels(phones.split()) == vowels


@pytest.mark.parametrize(
    ("word", "language", "source", "syllables"),
    [
        ("very", "en", "phones", 2),
        ("very", "en", "pyphen", 1),
        ("forty three dollars", "en-GB", "phones", 5),
        ("krokodýl", "cs", "phones", 3),
        ("habari", "sw", "phones", 3),
        ("???", "en", "phones", 1),
    ],
)
def test_syllables_of_words_without_phones(word, language, source, syllables):
    assert count_syllables(word, language, SyllableSource(source)) == syllables


def test_a_stop_list_is_read_as_people_write_it(tmp_path):
    path = tmp_path / "stop.txt"
    path.write_text('# mine\r\nThe, "of";don’t | a remark\r\n\r\nžě', encoding="utf-16")
    assert read_stop_words(path) == ("the", "of", "don't", "žě")


@pytest.mark.parametrize("wrong", [{"scope": "book"}, {"threshold": 31}, {"low_percentile": 95}])
def test_impossible_parameters_are_refused(wrong):
    with pytest.raises(UsageError):
        LabelRecipe(**wrong)
