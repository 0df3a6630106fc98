import pytest

from corpus.text.lexicon import Lexicon, pronounce
from corpus.text.sentences import split_sentences


def first_word(text):
    document = split_sentences(text)
    readings = pronounce(document, Lexicon())[0]
    return document.words[0].text, [" ".join(sum(reading.phones, ())) for reading in readings]


@pytest.mark.parametrize(
    ("text", "word", "readings"),
    [
        ("w- wash it", "w-", ["W"]),
        ("sp- uh, I mean spray", "sp-", ["S P"]),
        ("Th- three", "Th-", ["TH"]),
        ("kn- kn- knife", "kn-", ["N"]),
        ("s-- suit", "s", ["S"]),
        ("b- the other one", "b-", ["B"]),
        ("<cutoff-spray> so", "cutoff-spray", ["S", "S P", "S P R", "S P R EY"]),
        ("<cutoff> <cutoff> tea", "cutoff", ["T", "T IY"]),
        ("said- and then", "said", ["S EH D"]),
        ("B- is a grade", "B-", ["B", "B IY"]),
    ],
)
def test_a_cut_off_word_is_the_first_sounds_of_a_word(text, word, readings):
    assert first_word(text) == (word, readings)


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("manu- manufacturer", "M AE N Y AH"),
        ("some- something", "S AH M"),
        ("pre- and post-war", "P R IY"),
        ("b-b-but", "B B B AH T"),
        ("D-day", "D IY D EY"),
        ("cutoff point", "K AH T AO F"),
    ],
)
def test_the_audio_can_choose_where_the_spelling_leaves_doubt(text, reading):
    assert reading in first_word(text)[1]
