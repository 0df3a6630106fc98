"""Paging, saving, filtering and comparing, through the workflows and the pages' text."""

import random
import re

import pytest
from made_up import column, recording, store
from tones import TEXT

from corpus.errors import EmphoraError
from corpus.records.passages import Book


def test_pages_of_tied_rows_hold_each_row_once(db):
    words = [f"w{number}" for number in range(300) for _ in range(1 + number % 3)]
    random.Random(0).shuffle(words)
    store(db, recording(" ".join(f"{word}." for word in words)))
    for order in ("2 desc", "random()"):
        query = f"select lowercase, count(*) from words group by 1 order by {order}"
        pages = [db.library().page_of_query(query, 50, offset) for offset in range(0, 300, 50)]
        assert pages[0].columns == ["lowercase", "count"]
        assert sorted(word for page in pages for word, _ in page) == sorted(set(words))
    with pytest.raises(EmphoraError, match="Download it"):
        db.library().page_of_query(query, 50, 10_000)


def test_a_preview_says_what_is_then_saved(db):
    store(db, recording(TEXT, statuses={13: "doubtful"}))
    query = "select book, passage from words where lowercase = 'grey'"
    shown = db.preview_dataset("grey", query)
    assert (shown.version, shown.sentences, shown.words, shown.named, shown.earlier) == (1, 2, 10, 1, None)
    assert shown.named_by == ["book", "passage"] and "Left out 1" in shown.notes[0]
    assert not db.datasets().rows
    assert len(list(db.create_dataset("grey", query, version=1).examples())) == 2
    with pytest.raises(EmphoraError, match="the next version of grey is 2"):
        db.search("grey").save("grey", version=1)
    again = db.search("grey").preview("grey")
    assert (again.version, again.sentences, str(again.earlier)) == (2, 1, "grey@1")
    assert column(db, "select max(version) from datasets") == [1]


def test_the_filter_finds_whole_books_by_the_start_of_a_word(db):
    genres = ["fiction", "nonfiction", "Non-fiction", "science fiction", "(a+"]
    store(db, *(recording(f"Of {n}.", book=Book(f"B{n}", genre=genre)) for n, genre in enumerate(genres)))
    store(db, recording("More of it.", name="fiction and fact", book=Book("B1", genre="nonfiction")))
    listed = db.library().listing(named="Fiction").rows
    assert [(row["book"], row["passages"]) for row in listed] == [("B0", 1), ("B1", 2), ("B3", 1)]
    assert db.library().listing("passages", named="fiction").total == 3
    assert db.library().listing(named="(a+").total == 1


def test_differences_are_counted_for_the_page_and_for_the_passage(db, client, monkeypatch):
    monkeypatch.setattr("corpus.browse.side_by_side.PAGE_WORDS", 4)
    store(db, recording(TEXT))
    store(db, recording(TEXT, [0.3] * 15), aligner="slow")
    page = client.ask("/passages/1/runs", a="first", b="slow").text
    assert re.search(r"On this page:.*?>5 words", page, re.DOTALL)
    assert ">15 words" in client.ask("/parts/passages/1/differences", a="first", b="slow").text


def test_a_plot_is_bounded_by_the_length_of_its_recordings(db):
    store(db, *(recording("So it is so.", name=name) for name in "abc"))
    hits = list(db.search("so").hits(9))
    assert [len(db.library().first_within(hits, seconds)) for seconds in (0.1, 1.7, 9)] == [2, 4, 6]
