"""Words and phrases typed without a pattern's syntax."""

import pytest
from made_up import recording, store

from corpus.text.patterns.parser import PatternError

TEXT = "It is very good. Very, very bad! Don't ask Mr. Lee: 'tis not far, never near. How are you? Go within."

MATCHES = {
    "very": ["very", "Very", "very"],
    "very good": ["very good"],
    "VERY, very bad!": ["Very, very bad"],
    "good very": [],  # a match lies inside one sentence
    "don’t ask Mr. Lee": ["Don't ask Mr. Lee"],
    "'tis not": ["'tis not"],
    "how are you?": ["How are you"],
    "go within": ["Go within"],
    "not|never []": ["not far", "never near"],
    "<s> very{2} [] </s>": ["Very, very bad"],
    "(is very | are) []": ["is very good", "are you"],
    '"very good"': ["very good"],
    "“very good.”": ["very good"],
    '"very (good|b.d)"': ["very good", "very bad"],
    '"very good|not far" within s': ["very good", "not far"],
    # These could match one word, so they are no phrases.
    '"very good|far"': ["far"],
    '"ne ?ar"': ["near"],
    '"[ f]ar"': ["far"],
    "'very' 'good'": ["very good"],
}


def test_plain_words_and_phrases(db, emphora):
    store(db, recording(TEXT))
    assert {pattern: [hit.text for hit in db.search(pattern).hits(9)] for pattern in MATCHES} == MATCHES
    assert emphora("search", "very good", "--count").out == "1\n"
    for pattern, remedy in [("walk*", "quotes"), ("very? []", "quotes"), ('word="very"', "brackets")]:
        with pytest.raises(PatternError, match=f"put {remedy} around"):
            db.search(pattern)
