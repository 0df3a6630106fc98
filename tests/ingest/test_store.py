from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from made_up import BOOK, column, recording, store

import corpus
from corpus.ingest.store import Store
from corpus.records.passages import Book, Quality
from corpus.records.timing import AlignedWord, Phone, Status
from corpus.text.sentences import Turn, split_sentences


def already_stored(db, *recordings, aligner="first"):
    with Store(db.connection, aligner, {"aligner": aligner}) as opened:
        return opened.already_stored([each.passage for each in recordings])


def test_what_goes_in_comes_out_of_the_views(db):
    text = "“Stop, _thief_!” Nobody\nstopped. All gone."
    made = recording(text, [0.2, 0.4, 0.6], phones={2: "N OW B AA D IY"}, statuses={5: "unspoken"})
    assert store(db, made) == [Quality(6, 5, 0, 1, 0, None, 0, pytest.approx(1.6))]
    assert column(db, "select emphatic from passages") == [1]
    words = db.sql(
        "select position, word, punctuation, print_emphasis, syllables, end_s from words order by 1"
    )
    assert list(words)[:3] == [
        (1, "Stop", ",", False, 1, 0.2),
        (2, "thief", "!”", True, 1, pytest.approx(0.6)),
        (3, "Nobody", "", False, 3, pytest.approx(1.2)),
    ]
    assert list(db.sql("select distinct book, passage, chapter, speaker, genre from words")) == [
        ("Tales", "one", "one", "Ann", "fiction")
    ]
    assert (
        column(db, "select phone from phones where word = 'Nobody' order by start_s")
        == "N OW B AA D IY".split()
    )
    assert list(db.sql("select text, tokens, pattern, levels, standard_durations from sentences"))[-1] == (
        *("All gone.", ["All", "gone", "."]),
        *("0-", [16, None], [0.2, None]),
    )
    assert " ".join(column(db, "select text from sentences")) == "“Stop, thief!” Nobody stopped. All gone."


def test_a_sentence_is_usable_if_all_aligned_and_uninterrupted(db):
    text = "Good one. Doubtful one. Unspoken one. Broken one. Good again."
    store(db, recording(text, statuses={2: "doubtful", 4: "unspoken"}, unmatched=[(1.1, 1.4)]))
    assert column(db, "select usable from sentences order by number") == [True, False, False, False, True]
    assert list(db.sql("select aligned, doubtful, unspoken, unmatched_s from passages")) == [(8, 1, 1, 0.3)]
    assert list(db.sql("select start_s, end_s from unmatched_speech")) == [(1.1, 1.4)]


def test_a_passage_with_nothing_spoken_can_be_stored(db):
    store(db, recording("Not said.", statuses={0: "unspoken", 1: "unspoken"}))
    assert (db.stats()["words"], db.search("[]").count()) == (0, 0)


def test_metadata_is_corrected_without_a_new_run(db):
    first = recording("Hello there.", audio=Path("/old/one.wav"))
    store(db, first)
    moved = recording(
        "Hello there.", book=replace(BOOK, genre="drama", author=None), audio=Path("/new/one.wav")
    )
    assert already_stored(db, moved, recording("Other."), recording("Hello there.", name="two")) == [
        *(True, False, False)
    ]
    assert already_stored(db, moved, aligner="second") == [False]
    assert list(db.sql("select genre, audio from passages")) == [("drama", "/new/one.wav")]
    assert column(db, "select author from books") == ["Anon"]
    assert column(db, "select name from runs where kind = 'alignment'") == ["first"]


def test_changed_content_is_a_revision_and_can_be_changed_back(db):
    store(db, recording("Old words."))
    store(db, recording("New words."))
    assert column(db, "select text from sentences") == ["New words."]
    assert already_stored(db, recording("Old words.")) == [True]
    assert list(db.sql("select text, pattern from sentences")) == [("Old words.", "00")]


def test_two_readings_are_two_books_of_one_stored_text(db):
    store(db, recording("Same text."), recording("Same text.", book=Book("Tales", "Bob")))
    assert column(db, "select reader from books order by 1") == ["Ann", "Bob"]
    assert column(db, "select count(*) from store.document") == [1]


def test_a_passage_holds_only_its_span_of_a_book(db):
    unspoken = dict.fromkeys([0, 2, 4], "unspoken")
    store(db, recording("Before. Here. Skipped. There. After.", statuses=unspoken).trimmed())
    assert column(db, "select word from words order by position") == ["Here", "Skipped", "There"]
    assert list(db.sql("select char_start, char_end from passages")) == [(8, 29)]


def test_a_turn_label_means_something_only_in_its_recording(db):
    talk = split_sentences("Well? Fine.", turns=[Turn(0, 5, "D"), Turn(6, 11, "P")])
    store(db, recording(talk, speakers={"D": "Doctor"}), recording(talk, name="two"))
    speakers = "select speaker from words order by passage, position"
    assert column(db, speakers) == ["Doctor", "Tales/one:P", "Tales/two:D", "Tales/two:P"]
    already_stored(db, recording(talk, name="two", speakers={"D": "Doctor"}))
    assert column(db, speakers)[2] == "Doctor"


def test_two_commands_at_once_store_each_passage_once(db):
    def work(order):
        with corpus.open(db.url) as own:
            for number in order:
                store(own, recording(f"Passage number {number}.", name=str(number)))

    with ThreadPoolExecutor() as pool:
        list(pool.map(work, [range(6), range(5, -1, -1)]))
    assert list(db.sql("select count(*), count(level) from words")) == [(18, 18)]
    assert column(db, "select count(*) from store.word") == [18]


def test_a_failed_transaction_leaves_nothing(db):
    bad = recording("Bad.", name="bad")
    bad.alignment.words[0] = bad.alignment.words[0]._replace(phones=(Phone("\0", 0, 1),))
    with pytest.raises(corpus.EmphoraError):
        store(db, recording("Good."), bad)
    assert column(db, "select count(*) from store.book") == column(db, "select count(*) from runs") == [0]


@pytest.mark.parametrize(
    "word",
    [
        AlignedWord(Status.ALIGNED, None, 1.0, 1.0),
        AlignedWord(Status.ALIGNED, None, 1.0, float("nan")),
        AlignedWord(Status.ALIGNED, 1.5, 1.0, 2.0),
        AlignedWord(Status.DOUBTFUL),
        AlignedWord(Status.UNSPOKEN, None, 1.0, 2.0),
    ],
)
def test_impossible_times_are_refused_by_name(word):
    good = recording("Hello.")
    with pytest.raises(corpus.EmphoraError, match="one: 'Hello'"):
        replace(good, alignment=replace(good.alignment, words=[word]))
