from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st
from properties.seeded import seeded

from corpus.limits import MARKS, SENTENCE, WORD
from corpus.text.decoding import clean
from corpus.text.sentences import split_sentences

PIECES = st.sampled_from(
    [*"a I Mr No the U.S www.a.org 5 1,0 é ß 漢 $ % & @ . ... ? , ; : ' ’ \" “ ( ) - — _".split(), *[" "] * 9]
)
TEXTS = st.lists(PIECES | PIECES | st.text(max_size=2), max_size=25).map("".join).map(clean)


def tokens_of(text):
    return [token for sentence in split_sentences(text).sentences for token in sentence.tokens]


def words_of(text):
    return [word.text for word in split_sentences(text).words]


@seeded(300)
@given(TEXTS)
def test_the_tokens_of_any_unicode_are_its_characters_in_order(text):
    tokens = tokens_of(text)
    assert all(token.text == text[token.start : token.end] for token in tokens)
    assert all(len(word.split()) == 1 for word in words_of(text))
    assert all(before.end <= after.start for before, after in pairwise(tokens))
    assert list(filter(str.isalnum, "".join(words_of(text)))) == list(filter(str.isalnum, text))


@seeded(150)
@given(TEXTS, st.sampled_from(["\n", "\r\n", "  ", "\t", "\xa0"]))
def test_the_kind_of_space_changes_no_letters_of_any_word(text, space):
    def letters(words):
        return [spelling for word in words if (spelling := "".join(filter(str.isalnum, word)))]

    assert letters(words_of(clean(text.replace(" ", space)))) == letters(words_of(text))


@seeded(60)
@given(st.lists(st.tuples(TEXTS.map(lambda text: text[:6]), st.sampled_from([1, 99, 450])), max_size=4))
def test_no_repeat_makes_a_word_or_sentence_past_its_limit(repeats):
    for sentence in split_sentences("".join(unit * count for unit, count in repeats)).sentences:
        assert 0 < len(sentence.words) <= SENTENCE.most
        assert len(sentence.tokens) <= SENTENCE.most + MARKS.most
        assert max(len(token.text) for token in sentence.tokens) <= WORD.most
