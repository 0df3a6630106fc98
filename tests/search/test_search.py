import operator
import random
import re
import wave
from itertools import groupby

import numpy as np
import pytest
import soundfile
from made_up import recording, store

import corpus
from corpus.records.passages import Book
from corpus.text.patterns.parser import PatternError
from corpus.text.sentences import Turn, split_sentences

WORDS = ["very", "Very", "not", "never", "Žena", "don’t", "slowly", "the"]
REGEXES = ["very", "NOT|never", ".*ly", "ž.*", "don't", r"\w{3}", "absent", "a|b|c|d|e|f|g|h|the"]
NUMBERS = {
    "level": [-1, 1, 15.5, 16, 25, 30, 99],
    "syllables": [1, 2, 3],
    "standard_duration": [0.05, 0.1, 0.18, 7],
    "duration_s": [0.1, 0.2],
    "number": [1, 3],
    "confidence": [0.9],
    "start_s": [0, 2.5],
    "position": [32, 33, 500],
    "sentence_id": [2, 2.5],
}
TEXTS = {
    "word": REGEXES,
    "spoken": ["very", ".*e.*"],
    "status": ["aligned", "d.*"],
    "speaker": ["doctor", ".*:P"],
    "book": ["book 1"],
    "punctuation": [",", ""],
}
COMPARISONS = dict(zip(["=", "!=", "<", "<=", ">", ">="], "eq ne lt le gt ge".split(), strict=True))


@pytest.fixture(scope="module")
def mixed(new_database):
    """Several blocks of random sentences, with every status and two speakers."""
    draw = random.Random(1)
    with new_database() as url, corpus.open(url) as db:
        for number, sentences in enumerate([90, 10, 1]):
            text, turns = "", []
            for _ in range(sentences):
                words = (draw.choice(WORDS) + draw.choice(["", "", ","]) for _ in range(draw.randint(1, 12)))
                start, text = len(text), f"{text}{' '.join(words).rstrip(',')}.\n"
                turns.append(Turn(start, len(text), draw.choice("DP")))
            document = split_sentences(text, turns=turns)
            count = len(document.words)
            made = recording(
                document,
                [draw.randint(5, 54) / 100 for _ in range(count)],
                book=Book(f"Book {number}", genre=f"genre {number % 2}"),
                statuses=dict(
                    enumerate(draw.choices(["aligned", "doubtful", "unspoken"], [8, 1, 1], k=count))
                ),
                phones={index: "AH " * draw.randint(1, 3) for index in range(count)},
                speakers={"D": "Doctor"},
            )
            store(db, made)
        yield db


def random_condition(draw, depth=2):
    """Its text, and its truth for a word: 1, 0, or 0.5 where SQL's would be null."""
    kind = draw.choice(["flag", "number", "text", "text", *(["!", "&", "|"] if depth else [])])
    if kind == "!":
        text, truth = random_condition(draw, depth - 1)
        return f"!{text}", lambda word: 1 - truth(word)
    if kind in "&|":
        (a, first), (b, second) = (random_condition(draw, depth - 1) for _ in range(2))
        return f"({a} {kind} {b})", lambda word: (min if kind == "&" else max)(first(word), second(word))
    if kind == "flag":
        column = text = draw.choice(["emphatic", "emphatic", "guessed"])
        holds = bool
    elif kind == "number":
        column, sign = draw.choice(list(NUMBERS)), draw.choice(list(COMPARISONS))
        value = draw.choice(NUMBERS[column])
        text, holds = (
            f"{column}{sign}{value}",
            lambda found: getattr(operator, COMPARISONS[sign])(found, value),
        )
    else:
        column = draw.choice(["word"] * 4 + list(TEXTS))
        regex = draw.choice(TEXTS[column])
        text, holds = (
            f'{column}="{regex}"',
            lambda found: bool(re.fullmatch(regex, found.replace("’", "'"), re.I)),
        )
    return text, lambda word: 0.5 if word[column] is None else holds(word[column])


def random_pattern(draw, depth=1):
    """Its text, and a function from a sentence and the places where it may start to those where it ends."""
    parts = [random_repeat(draw, *random_item(draw, depth)) for _ in range(draw.randint(1, 3))]

    def ends(words, places):
        for _, step in parts:
            places = step(words, places)
        return places

    return " ".join(text for text, _ in parts), ends


def random_item(draw, depth):
    if depth and draw.random() < 0.2:
        (a, first), (b, second) = (random_pattern(draw, depth - 1) for _ in range(2))
        return f"({a} | {b})", lambda words, places: first(words, places) | second(words, places)
    text, truth = ("", lambda word: 1) if draw.random() < 0.2 else random_condition(draw)
    return f"[{text}]", lambda words, places: {
        p + 1 for p in places if p < len(words) and truth(words[p]) == 1
    }


def random_repeat(draw, text, step):
    repeats = {"?": (0, 1), "*": (0, 20), "+": (1, 20), "{2}": (2, 2), "{0,2}": (0, 2), "{2,}": (2, 20)}
    sign, (least, most) = draw.choice([*repeats.items(), *[("", (1, 1))] * 8])

    def ends(words, places):
        reached = [places]
        while len(reached) <= most and reached[-1]:
            reached.append(step(words, reached[-1]))
        return set().union(*reached[least:])

    return text + sign, ends


def test_search_agrees_with_a_plain_matcher(mixed):
    spoken = mixed.sql("select * from words where status <> 'unspoken' order by book, position").dicts()
    sentences = [list(words) for _, words in groupby(spoken, lambda word: word["sentence_id"])]
    draw, with_hits = random.Random(2), 0
    for _ in range(120):
        text, ends = random_pattern(draw)
        at_start, at_end = draw.random() < 0.15, draw.random() < 0.15
        text, expected = "<s> " * at_start + text + " </s>" * at_end, []
        for words in sentences:
            reached = 0
            for start in range(1 if at_start else len(words)):
                end = max(ends(words, {start}), default=0)
                if end > max(start, reached) and (end == len(words) or not at_end):
                    expected.append(
                        (words[0]["sentence_id"], words[start]["position"], words[end - 1]["end_s"])
                    )
                    reached = end
        found = mixed.search(text)
        assert [(hit.sentence_id, hit.position, hit.end_s) for hit in found.hits(1000)] == expected, text
        assert found.count() == len(expected), text
        with_hits += bool(expected)
    assert with_hits > 60


@pytest.mark.parametrize(
    ("filters", "condition"),
    [
        ({"book": ["book 1", "Book 2"]}, "book <> 'Book 0'"),
        ({"genre": "genre 0", "speaker": "doctor"}, "genre = 'genre 0' and speaker = 'Doctor'"),
        ({"speaker": "P"}, "speaker_label = 'P'"),
        ({"passage": "absent"}, "false"),
    ],
)
def test_filters(mixed, filters, condition):
    [(expected,)] = mixed.sql(f"select count(*) from words where emphatic and {condition}")
    assert mixed.search("[emphatic]", **filters).count() == expected


def test_a_filter_that_names_nothing_is_pointed_out(mixed, emphora):
    outcome = emphora("search", "[]", "--count", "--book", "Bok 1", "--speaker", "d", "--db", mixed.url)
    assert (outcome.out, outcome.err) == ("0\n", "The corpus has no book 'Bok 1'; give the whole name.\n")


def test_every_column_of_words_can_be_searched(mixed):
    [word] = mixed.sql("select * from words where emphatic limit 1").dicts()
    for name, value in word.items():
        if value is not None:
            hits = mixed.search(f'[{name}=="{value}" & position={word["position"]}]').hits(10)
            assert word["sentence_id"] in [hit.sentence_id for hit in hits], name


def test_durations_beyond_what_the_masks_hold(db):
    store(db, recording("One two three four.", [0.2, 4.5, 6, 9]))
    tests = [">5", "<=6", "=4.5", "!=9", ">=10"]
    assert [db.search(f"[standard_duration{test}]").count() for test in tests] == [2, 3, 1, 3, 0]


def test_pages_follow_one_another(mixed, emphora):
    search = ("search", '"very"', "--db", mixed.url, "--format", "json")
    everything = emphora(*search).rows
    assert emphora(*search, "--limit", 7, "--page", 3).rows == everything[14:21]
    assert emphora(*search, "--count").out == f"{len(everything)}\n"
    assert mixed.search('"very"').rows().to_pandas()["position"].tolist() == [
        h["position"] for h in everything
    ]


def test_the_sql_shown_holds_no_user_text_and_finds_the_hits(mixed, emphora):
    pattern = """[word="very|'; drop view words; --"]"""
    statement, _, values = emphora("search", pattern, "--show-sql", "--db", mixed.url).out.partition("\n--")
    assert ("drop view" in statement, "drop view" in values) == (False, True)
    assert list(mixed.sql(*mixed.search(pattern).count_sql())) == [(mixed.search('"very"').count(),)]


@pytest.mark.parametrize(
    ("pattern", "column", "problem"),
    [
        ("", 1, "expected a word"),
        ('[word="a"', 10, "expected &, | or ]"),
        ('[word="a]', 7, "never closed"),
        ("[levle>3]", 2, "did you mean level"),
        ('[level>"x"]', 8, "a number"),
        ("[word=very]", 7, "in quotes"),
        ("[level]", 7, "after level"),
        ("[emphatic]{3,2}", 11, "the most"),
        ('[] [word="("]', 10, "regular expression"),
        ("[emphatic]]", 11, "or the end"),
        ("(" * 99, 42, "nested"),
    ],
)
def test_an_error_points_at_its_column(mixed, pattern, column, problem):
    with pytest.raises(PatternError, match=re.escape(problem)) as caught:
        mixed.search(pattern)
    assert caught.value.column == column
    assert str(caught.value).splitlines()[-1] == " " * (column + 1) + "^"


@pytest.mark.parametrize("pattern", ["[]{999999999}", "([]?){100}", "(([]{9}){9}){9}", "[] " * 9999])
def test_a_huge_pattern_is_refused(mixed, emphora, pattern):
    assert emphora("search", pattern, "--db", mixed.url).code == 2


def test_concordance_and_clips(db, emphora, tmp_path):
    audio, ramp = tmp_path / "one.wav", np.arange(16000, dtype=np.int16)
    soundfile.write(audio, ramp, 8000)
    store(db, recording("It was very, very big indeed.", [0.1, 0.1, 0.1, 0.1, 0.5, 0.1], audio=audio))
    assert "It was very, [very *big*] indeed." in emphora("search", '"very" [emphatic]').out
    [hit] = emphora("search", '"very" [emphatic]', "--clips", tmp_path / "clips", "--format", "json").rows
    assert (hit["left"], hit["match"], hit["emphatic"]) == ("It was very,", "very big", [False, True])
    with wave.open(hit["clip"]) as clip:
        assert clip.readframes(16000) == ramp[2400:7200].tobytes()
    db.label("none", threshold=30)
    assert [db.search("[emphatic]", run=run).count() for run in (None, "paper")] == [0, 1]
