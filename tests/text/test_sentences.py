import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import corpus
from corpus.limits import SENTENCE
from corpus.text.sentences import split_sentences


def cut(text):
    return " / ".join(" ".join(t.text for t in s.tokens) for s in split_sentences(text).sentences)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It was\nlate. He left.", "It was late . / He left ."),
        ("Mr. J. R. Smith met Dr. Watson.", "Mr. J. R. Smith met Dr. Watson ."),
        ("So did I. Holmes did not.", "So did I . / Holmes did not ."),
        ("Take plan B. Then wait.", "Take plan B . / Then wait ."),
        ("He said no. See No. 5.", "He said no . / See No. 5 ."),
        ("In Baker St. He came at 5 p.m. Monday.", "In Baker St. / He came at 5 p.m. Monday ."),
        ("Pens, etc. are here, etc. Go.", "Pens , etc. are here , etc. / Go ."),
        ('"Stop!" he said. "Why?" Tom asked.', '" Stop ! " he said . / " Why ? " Tom asked .'),
        ("“Go.” “No!” She went.", "“ Go . ” / “ No ! ” / She went ."),
        ("In Oz. Louis XIV. had 6 oz. left.", "In Oz . / Louis XIV . had 6 oz. left ."),
        ("“Why?” Tom said nothing.", "“ Why ? ” / Tom said nothing ."),
        ("Oh! how nice.", "Oh ! how nice ."),
        ("Well... maybe . . . not… No.", "Well ... maybe . . . not … / No ."),
        ("A well-known man--tall—came.--“Hi.”", "A well-known man -- tall — came . -- / “ Hi . ”"),
        ("'Tis the boys' travelin' hat.", "'Tis the boys' travelin' hat ."),
        ("He said ‘the boys’ and 'cabin'.", "He said ‘ the boys ’ and ' cabin ' ."),
        ("$43,000, 3.5, 10:30, 1st, 50%.", "$43,000 , 3.5 , 10:30 , 1st , 50% ."),
        ("A Title\n\nIt began (slowly.) Then", "A Title / It began ( slowly . ) / Then"),
        ("CHAPTER IV\nIt began.", "CHAPTER IV / It began ."),
        ("It ran on\n\nover the page.", "It ran on over the page ."),
        ("Roses are red,\nViolets are blue.", "Roses are red , Violets are blue ."),
        ("hello there. how are you? fine", "hello there . / how are you ? / fine"),
        ("ONE LINE\nANOTHER LINE", "ONE LINE / ANOTHER LINE"),
        ("* * *\n\nहिन्दी भाषा। Bylo 1. ledna.", "हिन्दी भाषा । / Bylo 1 . ledna ."),
    ],
)
def test_sentences_and_tokens(text, expected):
    assert cut(text) == expected


def test_underscores_mark_emphasis_within_a_paragraph():
    words = split_sentences("Not _very\ngood_, _my_ snake_case _open\n\nshut_ end").words
    assert [word.text for word in words if word.print_emphasis] == ["very", "good", "my"]


@pytest.mark.parametrize("unit", ["word ", "a", "a.", "_a ", "' ", "1,", "a-", "\n ", "A\n", "a ' . "])
def test_long_runs_give_bounded_sentences_and_words(unit):
    document = split_sentences("Go " + unit * 20_000)
    assert max(len(sentence.words) for sentence in document.sentences) <= SENTENCE.most + 1
    assert max(len(word.text) for word in document.words) <= 200


PIECES = [*"aI1 \n.,!?'’“”\"_-$%&é\u0301", "Mr", "tis", "etc", "in", "...", "\n\n", "The", "www."]


@settings(derandomize=True, max_examples=500, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_offsets_are_exact_and_no_letter_is_lost(text):
    document = split_sentences(text)
    tokens = [token for sentence in document.sentences for token in sentence.tokens]
    assert all(text[token.start : token.end] == token.text for token in tokens)
    assert all(a.end <= b.start for a, b in zip(tokens, tokens[1:], strict=False))  # noqa: RUF007
    assert all(sentence.words for sentence in document.sentences)
    printed = "".join(word.text for word in document.words)
    assert [c for c in printed if c.isalnum()] == [c for c in text if c.isalnum()]


def test_no_pattern_repeats_a_group_possessively():
    """Python before 3.11.5, which Debian 12 has, matches those wrongly. An atomic group does the same job."""
    sources = Path(corpus.__file__).parent.rglob("*.py")
    possessive = re.compile(r"(?<!\\)\)(?:[*+?]|\{[0-9,]+\})\+")
    assert [path.name for path in sources if possessive.search(path.read_text(encoding="utf-8"))] == []
