import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus.errors import EmphoraError
from corpus.text.languages.english.dictionary import PHONES
from corpus.text.lexicon import Lexicon, pronounce, read_lexicon
from corpus.text.sentences import split_sentences


def readings(text, lexicon=None):
    return pronounce(split_sentences(text), lexicon or Lexicon())


def sounds(options):
    return [" ".join(sum(option.phones, ())) for option in options]


@pytest.mark.parametrize(
    ("text", "index", "expected"),
    [
        ("1455", 0, ["fourteen fifty five", "one thousand four hundred and fifty five"]),
        ("1905", 0, ["nineteen oh five", "nineteen hundred and five"]),
        ("120", 0, ["one hundred twenty", "a hundred and twenty"]),
        ("$43,000", 0, ["forty three thousand dollars"]),
        ("$3.50", 0, ["three dollars and fifty cents", "three fifty"]),
        ("£1", 0, ["one pound", "a pound"]),
        ("$5 million", 0, ["five"]),
        ("$5 million", 1, ["million dollars"]),
        ("21st", 0, ["twenty first"]),
        ("3.05", 0, ["three point oh five", "three point zero five"]),
        ("50%", 0, ["fifty percent"]),
        ("10:30", 0, ["ten thirty", "half past ten"]),
        ("1990s", 0, ["nineteen nineties"]),
        ("1914-18", 0, ["nineteen fourteen to eighteen"]),
        ("2½", 0, ["two and a half"]),
        ("on May 5", 2, ["fifth", "the fifth"]),
        ("Henry VIII", 1, ["eight", "the eighth"]),
        ("Chapter I", 1, ["one"]),
        ("Dr. Who", 0, ["doctor", "drive"]),
        ("St. Paul", 0, ["saint", "street"]),
        ("No. 5", 0, ["number"]),
        ("5 kg", 1, ["kilograms"]),
        ("you & me", 1, ["and"]),
        ("the WHO says", 1, ["who", "w h o"]),
        ("555-0142", 0, ["five five five oh one four two", "five five five zero one four two"]),
        ("1-800-555-1212", 0, ["one eight oh oh five five five one two one two"]),
        ("120/80", 0, ["one twenty over eighty", "a hundred and twenty over eighty"]),
        ("5 mg/kg/day", 1, ["milligrams per kilogram per day", "m g per k g per day"]),
        ("3m/s", 0, ["three meters per second", "three meters a second"]),
        ("and/or", 1, ["or", "slash or"]),
        ("$5/month", 1, ["month", "per month", "a month"]),
        ("example.org/help/me", 0, ["example dot org slash help slash me"]),
        ("room 42", 1, ["forty two", "four two"]),
        ("to-day", 0, ["today"]),
    ],
)
def test_readings_offered(text, index, expected):
    spoken = [option.spoken for option in readings(text)[index]]
    assert spoken[0] == expected[0]
    assert set(expected) <= set(spoken)


@pytest.mark.parametrize(
    ("word", "phones"),
    [
        ("café", "K AE F EY"),
        ("shan’t", "SH AE N T"),
        ("travelin'", "T R AE V L IH N"),
        ("Isabella's", "IH Z AH B EH L AH Z"),
        ("Giles's", "JH AY L Z IH Z"),
        ("endeavoured", "IH N D EH V ER D"),
        ("squinted", "S K W IH N T IH D"),
        ("prettily", "P R IH T AH L IY"),
        ("unbuttoning", "AH N B AH T AH N IH NG"),
        ("lov'd", "L AH V D"),
        ("sea-green", "S IY G R IY N"),
    ],
)
def test_relatives_of_dictionary_words_are_not_guesses(word, phones):
    (options,) = readings(word)
    assert phones in sounds(options)
    assert not any(option.guessed for option in options)


def test_invented_names_are_guessed_and_other_scripts_are_unreadable():
    name, possessive, russian = readings("Blimwick Blimwick's Привет")
    assert sounds(name)[0] == "B L IH M W IH K"
    assert sounds(possessive)[0] == "B L IH M W IH K S"
    assert name[0].guessed and possessive[0].guessed
    assert russian == ()


def test_equal_words_share_one_tuple_with_every_variant():
    first, _, second = readings("The and the")
    assert first is second
    assert sounds(first) == ["DH AH", "DH IY"]


def test_words_in_a_text_of_capitals_are_not_spelt():
    assert [option.spoken for option in readings("THE CAT SAT")[1]] == ["cat"]


PIECES = [*"abxIVXM0159 .,:/-'$£%&°½²٣é_#@", "th", "'s", "km", "million", "May ", "00", "in'", "www."]


@settings(derandomize=True, max_examples=1500, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join))
def test_any_word_gets_few_readings_of_known_phones(text):
    for word, options in zip(split_sentences(text).words, readings(text), strict=True):
        assert len(options) <= 8
        assert options or not word.text.isascii()
        for option in options:
            assert len(option.spoken.split()) == len(option.phones)
            assert all(phones and set(phones) <= PHONES for phones in option.phones)


def test_a_lexicon_overrides_and_its_digest_ignores_layout(tmp_path):
    (tmp_path / "a").write_text(";;; names\nTOMATO  T AH0 M AA1 T OW2\nTOMATO(2) T OW M AA T OW # rare\n")
    (tmp_path / "b").write_bytes(
        "tomato\t0.99\t0.1\tt ah0 m aa1 t ow2\r\ntomato\t0.5\tT OW M AA T OW".encode("utf-16")
    )
    lexicon = read_lexicon(tmp_path / "a")
    assert lexicon.digest == read_lexicon(tmp_path / "b").digest
    plain, possessive = readings("Tomato tomato's", lexicon)
    assert sounds(plain) == ["T AH M AA T OW", "T OW M AA T OW"]
    assert sounds(possessive)[0] == "T AH M AA T OW Z"


@pytest.mark.parametrize(("line", "cause"), [("dog D Q G", "'Q' is not"), ("dog", "no phones")])
def test_a_bad_lexicon_line_is_named(tmp_path, line, cause):
    (tmp_path / "words.dict").write_text(f"cat K AE T\n\n{line}\n")
    with pytest.raises(EmphoraError, match=f"words.dict, line 3: .*{cause}"):
        read_lexicon(tmp_path / "words.dict")
