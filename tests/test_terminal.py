"""What a person sees in a terminal of 80 columns."""

import pytest
from made_up import recording, store

from corpus.commands.render import terminal_width
from corpus.intake.demo import RECORDINGS
from corpus.records import Book

TEXT = "It was a very long and winding sentence about a very big whale, which went on and on and never ended."


@pytest.fixture
def screen(emphora, monkeypatch):
    """Run a command, check that its lines fit, and give them."""
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("NO_COLOR", "1")

    def run(*arguments):
        monkeypatch.setattr("sys.stdout.isatty", lambda: True)
        done = emphora(*arguments)
        assert done.code == 0
        assert max(map(len, done.out.splitlines())) <= terminal_width() == 80
        return done.out

    return run


def test_reports_fit(db, screen):
    store(db, recording(TEXT, [0.1, 0.2, 0.5] * 7, book=Book("A Book with a Title of Some Length")))
    db.label("a-strict-labelling-with-a-long-name", threshold=30)
    assert "became_emphatic" in screen("runs", "diff", "paper", "a-strict-labelling-with-a-long-name")
    assert "paper" in screen("runs", "list")
    assert "winding" in screen("show", "one")
    assert "[very" in screen("search", '"very" []{3}').replace("*", "")


def test_the_quality_report_fits(db, screen):
    assert screen("ingest", RECORDINGS / "1-the-ferry.opus", "--title", "A long title " * 5).count("\n") == 3


def test_a_wide_result_loses_nothing(db, screen, emphora):
    store(db, recording(TEXT))
    query = "select number, text from sentences"
    assert TEXT in emphora("sql", query).out
    assert screen("sql", query).split()[4:] == ["1", *TEXT.split()]
    assert "\nstandard_duration " in screen("sql", "select * from words")


def test_large_numbers_keep_their_digits(db_url, emphora):
    assert "12345678901234567890123" in emphora("sql", "select 12345678901234567890123").out
