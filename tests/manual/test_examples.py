"""The examples in the manual, run on a corpus whose answers are known. tests/manual runs all the others."""

import pytest
from made_up import recording, store
from manual.pages import blocks
from manual.reader import Reader

from corpus.ingest.demo import RECORDINGS


@pytest.fixture
def sea(db):
    """The same sentence ten times: `very` is long, and `whale` the longest."""
    phones = {5 * sentence + 3: "EH AH" for sentence in range(10)}
    text, seconds = "We saw _very_ little whale. " * 10, [0.1, 0.1, 0.4, 0.2, 0.5] * 10
    store(db, recording(text, seconds, phones=phones))
    return db


def test_the_cookbook_answers_its_questions(sea):
    answers = [list(sea.sql(block.code)) for block in blocks("cookbook", "sql")]
    [(italic,)] = sea.sql("select avg(prominence) from words where word = 'very'", run="prominence")
    assert list(sea.sql(blocks("cookbook", "sql")[5].code, run="prominence")) == [("very", 10, italic, None)]
    assert {row[0] for row in answers[0][:2]} == {"very", "whale"}
    assert [rows[0] for rows in answers[1:7]] == [
        ("very", 10, 1, 0),
        ("sentence", 10, pytest.approx(0.5), 1),
        ("Ann", pytest.approx(6 / 1.3)),
        ("fiction", 1, 0.4, None),
        ("very", 10, None, None),
        (1, 0.2, 0.2),
    ]
    assert sorted(answers[7]) == [("", 40, 0), (".", 9, 0)]
    # The last `whale` has no known pause after it, so ten of `very` and nine of `whale` are emphatic.
    assert answers[8] == [("AH", 39, pytest.approx((10 * 0.4 + 9 * 0.5) / 19 / 0.1))]
    assert answers[9:] == [[("00101", 10, "We saw very little whale.")]]


def test_the_python_example_runs(sea, capsys):
    exec(blocks("python", "python")[0].code, {})
    assert capsys.readouterr().out.split() == ["50", "0", "0"]


def test_the_corrections_example_leaves_one_changed_label(db, emphora, monkeypatch):
    db.ingest(RECORDINGS / "1-the-ferry.opus")
    Reader(emphora, monkeypatch).follow(blocks("corrections", "sh")[0])
    [query] = blocks("corrections", "sql")
    assert list(db.sql(query.code)) == [("left", "false", "true", db.corrections().author)]
