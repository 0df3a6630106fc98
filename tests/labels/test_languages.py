"""Syllables and vowels in other languages than English, and words whose syllables cannot be counted."""

import json

import numpy as np
import pytest
from made_up import column, recording, store

from corpus.labels.recipe import SyllableSource
from corpus.prosody.features import NAMES
from corpus.prosody.words import TimedWord, measure_words
from corpus.records.passages import Book
from corpus.records.timing import Phone
from corpus.text.phones import find_vowels
from corpus.text.syllable_counts import count_syllables, count_vowels

# Each is one recording: its words' phones, and their syllables.
PRONOUNCED = {
    "German IPA": ("de", "aː b ɐ, f yː ɐ, ʃ øː n, b aw ɐ, h aː b m̩, m ɪ t l, ɡ ɛ ʁ n", "2 1 1 2 2 2 1"),
    "German in parts": ("de", "h a ʊ s, h ɔ ʏ t ə, t e aː t ɐ, l iː n i̯ ə, h aʊ̯ s", "1 2 3 2 1"),
    "German SAMPA": ("de", "? a: b 6, d e: 6, S 2: n, k 9 n @ n, h Y p S, l OY t @", "2 1 1 2 1 2"),
    "French IPA": ("fr", "a v ɛ k, t y, p ø, s œ ʁ, ɑ̃ f ɑ̃, t a b l, k ʁ y ɛ l, l ɥ i", "2 1 1 1 2 1 2 1"),
    "Czech SAMPA": ("cs", r"n e j d P\ i: f, v l k, p r= s t, m o_u k a, v, t Q\ i, r t i", "2 1 1 2 0 1 1"),
    "English SAMPA": ("en", "@ b aU t, k V p, l Q t, k { t, b 3: d, b V t n=", "2 1 1 1 1 2"),
    "ARPAbet": ("en", "Y EH1 S, V EH1 R IY0, M IY1, SPN", "1 2 1 0"),
    "TIMIT": ("en", "y uw, b aa q el, h#", "1 2 0"),
    "Kaldi": ("fr", "a_B v_I E_I k_E, y_S, d_B 2_E, SIL_S", "2 1 1 0"),
    "pinyin": ("zh", "n i3 h ao3, n v3 ee er2, ii i1, y ve4, zh ong1 g uo2", "2 2 1 1 2"),
    "tones": ("zh", "ʂ ʐ̩˥˩, ɥ e˧˥, n y˨˩˦, x w a˥˥", "1 1 1 1"),
    "romanised": ("ja", "ky o o, y a m a, ny a N, d e s U", "2 2 1 2"),
    "capitals": ("es", "V A M O S, Y O, M U Y", "2 1 1"),
}


@pytest.mark.parametrize("name", PRONOUNCED)
def test_nuclei_are_counted_in_every_usual_phone_set(name):
    language, spoken, expected = PRONOUNCED[name]
    words = [word.split() for word in spoken.split(",")]
    vowels = find_vowels(words)
    assert " ".join(str(count_vowels(word, language, vowels)) for word in words) == expected


@pytest.mark.parametrize(
    ("language", "counts"),
    {
        "de-AT": "aber2 Theater3 Feuer2 Quelle2 Nation2 bzw0",
        "fr": "avec2 table1 le1 oiseau2 aujourd'hui3 étaient2 souvent2 pays2 réunion3 parlent0",
        "cs": "nejdřív2 vlk1 čtvrtek2 mouka2 sedm2 rty1 v0",
        "pl": "nie1 dzieci2 nauka3 w0",
        "es": "quiero2 día2 bueno2 poeta3 y1",
        "it": "io2 ciao2 buono2 paese3 Maria0",
        "fi": "työ1 kaikkien3 maailma3",
        "ru": "моя2 ёлка2 мой1 iphone0",
        "tr": "İstanbul3 saat2 ılık2",
        "vi": "người1 Việt-Nam2",
        "ja": "がぎぐ3 きょう1 がっこう2 パン1 コーヒー2 ﾃﾞｰﾀ2 学校0 食べる0",
        "zh": "你好2 一二三3",
        "ko": "안녕하세요5",
        "ta": "வணக்கம்3",
        "ar": "كتاب0 مَدْرَسَة0",
        "hi": "नमस्ते0 किताब0",
        "he": "שלום0",
        "th": "สวัสดี0",
        "und": "meletà3 giornàle0",
        "en": "كتاب0",
    }.items(),
)
def test_spelling_gives_the_true_count_or_none(language, counts):
    found = [
        each[:-1] + str(count_syllables(each[:-1], language, SyllableSource.PHONES))
        for each in counts.split()
    ]
    assert found == counts.split()


@pytest.mark.parametrize("source", SyllableSource)
def test_digits_are_not_read_as_english(source):
    assert count_syllables("1990", "de", source) == 0


@pytest.mark.parametrize("vowel", ["y", "yː", "ø", "œ", "ɯ", "ʏ", "2:", "9", "Y", "V"])
def test_every_vowel_is_measured_as_one(vowel):
    def measured(symbol):
        phones = [Phone("t", 0, 0.1), Phone(symbol, 0.1, 0.25), Phone("l", 0.25, 0.3)]
        return measure_words([TimedWord("x", 0, 0.3, phones=phones)])[0]

    assert measured(vowel)[NAMES.index("last_vowel_s")] == pytest.approx(0.15)
    np.testing.assert_array_equal(measured(vowel), measured("a"))


def test_a_corpus_counts_the_phones_of_any_language(db):
    phones = {0: "n e j d P\\ i: f", 1: "v l k", 2: "v", 3: "t r i t_s e t", 4: ""}
    store(db, recording("Nejdřív vlk v 30 letech.", book=Book("Vlk", language="cs"), phones=phones))
    assert column(db, "select syllables from words order by position") == [2, 1, None, 2, 2]


@pytest.fixture
def mixed(db):
    """`1990` and `km` have no syllables that can be counted, and `sehr` is doubtful."""
    text, seconds = "Aber 1990 ging es weit km sehr.", [0.2, 0.9, 0.1, 0.1, 0.5, 0.2, 0.2]
    phones = dict.fromkeys(range(7), "")
    store(
        db, recording(text, seconds, book=Book("W", language="de"), phones=phones, statuses={6: "doubtful"})
    )
    return db


def exported(db, folder):
    db.create_dataset(folder.name, include_unusable=True).export(folder, to="jsonl")
    (example,) = [
        json.loads(line) for file in folder.glob("*.jsonl") for line in file.read_text().splitlines()
    ]
    return example


def test_the_papers_method_passes_over_a_word_with_no_count(mixed, tmp_path):
    mixed.label(method="paper")
    nulls = "select word from words where num_nulls(syllables, standard_duration, level, emphatic) = 4"
    assert sorted(column(mixed, nulls)) == ["1990", "km"]
    (row,) = mixed.sql("select pattern, levels, emphatic, standard_durations from sentences")
    assert row[:3] == (
        "0-001--",
        [2, None, 2, 2, 30, None, None],
        [False, None, False, False, True, None, None],
    )
    assert row[3] == [0.1, None, 0.1, 0.1, 0.5, None, None]
    example = exported(mixed, tmp_path / "paper")
    assert example["labels"][:7] == [0, None, 0, 0, 1, None, None]
    assert example["syllables"][:7] == [2, None, 1, 1, 1, None, 1]
    (hit,) = mixed.search('"1990"').hits()
    assert hit.label(1)[:3] == ("aligned", None, None)
    assert hit.label(6).status == "doubtful"


@pytest.mark.parametrize("method", ["paper", "prominence"])
def test_search_agrees_with_the_view_on_such_words(mixed, method):
    mixed.label(method=method)
    (sentence,) = column(mixed, "select sentence_id from sentences")
    corrections = mixed.corrections()
    corrections.move_boundary(sentence, 2, "end", 1.05)
    corrections.set_label(sentence, 6, False)
    for test in ("level<5", "level!=3", "syllables<2", "standard_duration<0.2", "emphatic", "emphatic=false"):
        expected = column(mixed, f"select position from words where {test} order by 1")
        assert [hit.position for hit in mixed.search(f"[{test}]").hits()] == expected
    assert column(mixed, "select emphatic from words where word = 'km'") == [False]
    assert next(mixed.search('"km"').hits()).label(5).emphatic is False


def test_prominence_labels_words_that_have_no_level(db, tmp_path):
    text, seconds = "هذا كتاب جميل جدا هنا.", [0.15, 0.15, 0.9, 0.15, 0.15]
    store(db, recording(text, seconds, book=Book("K", language="ar"), phones=dict.fromkeys(range(5), "")))
    db.label(method="paper", scope="speaker")
    assert column(db, "select pattern from sentences") == ["-----"]
    db.label(method="prominence")
    assert list(db.sql("select pattern, levels from sentences")) == [("00100", [None] * 5)]
    assert column(db, "select emphatic from words order by position") == [False, False, True, False, False]
    (hit,) = db.search("[emphatic]").hits()
    assert hit.label(2)[:3] == ("aligned", None, True)
    assert exported(db, tmp_path / "scored")["labels"][:5] == [0, 0, 1, 0, 0]
    (voice,) = db.library().voices()["speaker"]
    assert (voice.words, voice.emphatic_share, voice.syllables_per_s) == (5, 0.2, None)


def test_a_czech_textgrid_has_the_syllables_of_its_own_tier(data, db):
    db.import_alignments(data / "czech" / "H.TextGrid", language="cs")
    assert column(db, "select syllables from words order by position") == [1, 1, 2, 1, 3, 2, 2, 2, 1, 4]


def imported(db, folder, language, text):
    rows = "".join(f"{index / 4}\t{(index + 1) / 4}\t{word}\n" for index, word in enumerate(text.split()))
    (folder / "talk.tsv").write_text("start\tend\tword\n" + rows, encoding="utf-8")
    assert db.import_alignments(folder, language=language).ok
    return column(db, "select spoken from words order by position")


def test_other_scripts_punctuation_ends_sentences_and_is_not_spoken(db, tmp_path):
    assert imported(db, tmp_path, "ur", "یہ «کتاب» ہے۔ وہ، قلم ہے ۔") == "یہ کتاب ہے وہ قلم ہے".split()
    assert column(db, "select words from sentences order by number") == [3, 3]


def test_a_word_that_is_spelt_like_a_pause_is_kept(db, tmp_path):
    assert imported(db, tmp_path, "ca", "sp volem pau ara. sil") == ["volem", "pau", "ara"]
