"""Nested patterns, over sentences that fill the store's blocks. test_search.py varies the conditions."""

import random
from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import recording, store
from properties.seeded import seeded

import corpus
from corpus.text.sentences import Turn, split_sentences

_DRAW = random.Random(0)
SENTENCES = [_DRAW.choices("aaabbc", k=size) for size in [1, 2, 3, 5, 8, 13] * 4 + [63, 64, 65, 290, 1, 280]]
WORDS = {'"a"': "a", '"b"': "b", '"c"': "c", '[word!="a"]': "bc", "[]": "abc", '"absent"': ""}
REPEATS = {"?": (0, 1), "*": (0, 300), "+": (1, 300), "{2}": (2, 2), "{,2}": (0, 2), "{2,}": (2, 300)}
PATTERNS = st.recursive(
    st.sampled_from(list(WORDS)),
    lambda part: (
        st.tuples(st.sampled_from([" ", " ", " | "]), part, part)
        | st.tuples(st.sampled_from(list(REPEATS)), part)
    ),
    max_leaves=6,
)


@pytest.fixture(scope="module")
def letters(new_database):
    lines = [" ".join(sentence) + "\n" for sentence in SENTENCES]
    ends = list(accumulate(map(len, lines)))
    turns = [Turn(end - len(line), end) for line, end in zip(lines, ends, strict=True)]
    with new_database() as url, corpus.open(url) as db:
        store(db, recording(split_sentences("".join(lines), turns=turns)))
        yield db


def written(pattern):
    if isinstance(pattern, str):
        return pattern
    sign, *parts = pattern
    return f"({written(parts[0])}){sign}" if sign in REPEATS else f"({sign.join(map(written, parts))})"


def ends(pattern, words, places):
    """Where a match may end that starts at one of `places`."""
    if isinstance(pattern, str):
        return {place + 1 for place in places if place < len(words) and words[place] in WORDS[pattern]}
    sign, first, *second = pattern
    if sign == " ":
        return ends(*second, words, ends(first, words, places))
    if sign == " | ":
        return ends(first, words, places) | ends(*second, words, places)
    (least, most), found = REPEATS[sign], set()
    for count in range(most + 1):
        if count >= least:
            places = places - found
            found |= places
        if not (places := ends(first, words, places)):
            break
    return found


@seeded(60)
@given(PATTERNS, st.sampled_from(["", "", "<s>"]), st.sampled_from(["", "", "</s>"]))
def test_hits_equal_those_of_a_plain_matcher(letters, pattern, at_start, at_end):
    expected, before = [], 0
    for words in SENTENCES:
        reached = 0
        for start in range(1 if at_start else len(words)):
            end = max(ends(pattern, words, {start}), default=0) if reached < len(words) else 0
            if end > max(start, reached) and (end == len(words) or not at_end):
                expected.append((before + start + 1, pytest.approx(0.2 * (before + end))))
                reached = end
        before += len(words)
    found = letters.search(f"{at_start} {written(pattern)} {at_end}")
    assert found.count() == len(expected)
    assert [(hit.position, hit.end_s) for hit in found.hits(20, max(len(expected) - 20, 0))] == expected[-20:]
