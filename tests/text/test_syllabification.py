"""Syllables, stress and IPA, whatever notation the phones come in."""

import pytest
from stress import guesses

from corpus.records.timing import AlignedWord, Phone, Status
from corpus.text.lexicon import pronounce, read_lexicon
from corpus.text.sentences import split_sentences
from corpus.text.syllabification import divide_words, syllable_edges


def divided(language, *said, **given):
    """Divide words that are written as `text: P H O N E S`, and give the first in IPA with its stress."""
    texts, phones = zip(*(each.split(":", 1) for each in said), strict=True)
    timed = [tuple(Phone(symbol, 0, 1) for symbol in each.split()) for each in phones]
    words = [AlignedWord(Status.ALIGNED, None, 0, 1, None, each, **given) for each in timed]
    first = divide_words(texts, words, language)[0]
    assert [phone.phone for phone in first.phones] == phones[0].split()
    return " ".join(
        f"{each.ipa or '?'}{'' if each.stress is None else each.stress}" for each in first.syllables
    )


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("above: AH B AH V", "ə0 bʌv1"),
        ("murder: M ER D ER", "mɝ1 dɚ0"),
        ("record: R EH K ER D", "ɹɛ1 kɚd0"),
        ("record: R IH K AO R D", "ɹɪ0 kɔɹd1"),
        ("permit: P ER1 M IH2 T", "pɝ1 mɪt2"),
        ("above: AH0_B B_I AH1_I V_E", "ə0 bʌv1"),
        ("above: ax bcl b ah v", "əb̚0 bʌv1"),
        ("button: b ah q en", "bʌ1 ʔn̩0"),
        ("about: ə b aw t", "ə0 bawt1"),
        ("insult: ˈɪ n s ʌ l t", "ɪn1 sʌlt0"),
        ("nineteen eighty: N AY N T IY N EY T IY", "naɪn1 tin1 eɪ1 ti0"),
        ("1984: N AY N T IY N EY T IY F AO R", "naɪn1 tin1 eɪ1 ti0 fɔɹ1"),
        ("colourless: K AH L ER L AH S", "kʌ1 lɚ0 ləs0"),
        ("zibbulation: Z IH B Y AH L EY SH AH N", "zɪ2 bjə0 leɪ1 ʃən0"),
        ("police: p l i s", "plis1"),
        ("probably: P R AA B L IY", "pɹɑ1 bli0"),
        ("banana:", "?0 ?1 ?0"),
        ("banana: spn", "?0 ?1 ?0"),
        ("hmm: h m", "hm"),
    ],
)
def test_english_has_stress_from_its_symbols_or_else_from_the_dictionary(said, expected):
    assert divided("en-GB", said) == expected


@pytest.mark.parametrize(
    ("language", "said", "expected"),
    [
        ("it", ["casa: k ˈa z a"], "ka1 za0"),
        ("it", ["la: l a", "casa: ˈk a z a"], "la0"),
        ("de", ['schöne: S "2: n @'], "ʃøː1 nə0"),
        ("de", ["Eimer: ˈa ɪ m ɐ"], "aɪ1 mɐ0"),
        ("cs", ["prsten: p r s t ɛ n"], "prs tɛn"),
        ("cs", ["čaj: t_S a j", "řeka: P\\ e k a"], "tʃaj"),
        ("zh", ["xie: x ie4"], "?"),
    ],
)
def test_other_languages_have_the_stress_that_is_marked(language, said, expected):
    assert divided(language, *said) == expected


def test_a_lexicons_own_stress_comes_first(tmp_path):
    (path := tmp_path / "own.dict").write_text("insult IH1 N S AH2 L T\nabout AH B AW T")
    [noun], [plural], [unmarked] = pronounce(split_sentences("insult insult's about"), read_lexicon(path))
    assert divided("en", "insult: IH N S AH L T") == "ɪn2 sʌlt1"
    assert divided("en", "insult: IH N S AH L T", stress=noun.stress) == "ɪn1 sʌlt2"
    assert plural.stress == (*noun.stress, None) and unmarked.stress == ()


@pytest.mark.parametrize(
    ("language", "parted"),
    [
        ("en", "S IH NG . ER"), ("en", "AE T . L AH S"), ("en", "AH . P L AY"), ("en", "K EY . AA S"),
        ("en", "ɪ n . s t ɹ ʌ k t"), ("it", "k a . p r a"), ("it", "p a s . t a"), ("de", "a . ˈʃ p i l"),
        ("fr", "n a . s j a"),
    ],
)  # fmt: skip
def test_a_syllable_takes_the_longest_onset_that_its_language_allows(language, parted):
    phones = parted.replace(".", "").split()
    vowels = {"IH", "ER", "AE", "AH", "AY", "EY", "AA", "ɪ", "ʌ", "a", "i"}
    nuclei = [index for index, phone in enumerate(phones) if phone in vowels]
    assert syllable_edges(phones, nuclei, language) == (0, parted.split().index("."), len(phones))


def test_a_guess_finds_the_primary_stress_of_most_entries_that_it_does_not_see():
    right = [guess.index(1) == known.index(1) for guess, known in guesses(600)]
    assert len(right) > 400 and sum(right) > 0.92 * len(right)
