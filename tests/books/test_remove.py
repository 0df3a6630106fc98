import pytest
from contents import tables
from made_up import BOOK, column, recording, store

import corpus
from corpus import EmphoraError
from corpus.records.passages import Book

UNREAD = Book("Tales")


def passages(db):
    return list(db.sql("select book, reader, passage from passages order by 1, 2, 3"))


def test_a_book_under_its_old_name_goes_and_leaves_no_trace(db, new_database, emphora):
    store(db, recording("One two."), recording("Three.", name="two"))
    db.measure(jobs=1)
    before = {name: len(rows) for name, rows in tables(db.url).items() if name != "vocabulary"}
    store(db, recording("One two.", book=UNREAD), recording("Other words.", name="two", book=UNREAD))
    db.measure(jobs=1)
    assert "--reader 'Ann' or --reader ''" in emphora("remove", "Tales").err
    removed = emphora("remove", "Tales", "--reader", "", "--format", "json")
    assert [(row["passage"], row["words"]) for row in removed.rows] == [("one", 2), ("two", 2)]
    assert passages(db) == [("Tales", "Ann", "one"), ("Tales", "Ann", "two")]
    assert {name: len(rows) for name, rows in tables(db.url).items()}.items() >= before.items()


def test_a_passage_goes_from_every_run_and_can_be_added_again(db):
    for aligner in ("first", "second"):
        store(db, recording("One two."), recording("Three.", name="two"), aligner=aligner)
    db.remove("Tales", passage="one")
    assert (
        column(db, "select word from words") == column(db, "select word from words", run="first") == ["Three"]
    )
    store(db, recording("One two."))
    assert len(passages(db)) == 2


@pytest.mark.parametrize(
    ("book", "options"), [("tales", {}), ("%", {}), ("Tales", {"passage": ""}), ("Tales", {"reader": ""})]
)
def test_only_the_exact_name_removes(db, book, options):
    store(db, recording("One two."))
    with pytest.raises(EmphoraError, match=r"no (book|passage)"):
        db.remove(book, **options)
    assert len(passages(db)) == 1


def test_what_a_dataset_stands_on_stays(db):
    store(db, recording("One two."), recording("Three.", name="two"))
    db.create_dataset("some", "select sentence_id from sentences where passage = 'one'")
    store(db, recording("One two, revised."))
    with pytest.raises(EmphoraError, match="some@1"):
        db.remove("Tales", force=True)
    assert len(passages(db)) == 2
    db.remove("Tales", passage="two")
    assert db.dataset("some").verify()


def test_corrections_go_only_when_asked_and_come_back_with_their_passage(db, emphora):
    store(db, recording("One two three."))
    db.corrections("Bo").set_label(column(db, "select sentence_id from words")[0], 2, True)
    assert "1 correction" in emphora("remove", "Tales").err
    assert emphora("remove", "Tales", "--force").code == 0
    assert (passages(db), column(db, "select book from books")) == ([], [])
    store(db, recording("One two three."))
    assert column(db, "select word from words where corrected") == ["two"]


def test_pooled_levels_no_longer_count_what_has_gone(db, new_database):
    kept = recording("One two three four.", [0.1, 0.2, 0.3, 0.4])
    store(db, kept, recording("Very slow words.", [2, 3, 4], book=Book("Copy", BOOK.reader)))
    db.label(scope="speaker")
    levels = "select level from words where book = 'Tales' order by position"
    before = column(db, levels)
    db.remove("Copy")
    with new_database() as url, corpus.open(url) as alone:
        store(alone, kept)
        alone.label(scope="speaker")
        assert column(db, levels) == column(alone, levels) != before
