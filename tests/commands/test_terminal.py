"""What a person sees in a terminal of 80 columns."""

import pytest
from made_up import recording, store

from corpus.commands.render import terminal_width
from corpus.ingest.demo import RECORDINGS
from corpus.records.passages import Book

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


def test_results_are_utf_8_in_any_locale(db_url, emphora_process, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert emphora_process("sql", "select chr(269) as c", encoding="utf-8").out == "c\n─\nč\n"


def test_a_file_in_the_way_is_named_plainly(db, emphora, tmp_path):
    db.ingest(RECORDINGS / "1-the-ferry.opus")
    (tmp_path / "clips").touch()
    failed = emphora("search", '"ferry"', "--clips", tmp_path / "clips")
    assert (failed.code, failed.err) == (1, f"error: {tmp_path}/clips: File exists\n")


def test_a_page_past_the_end_does_not_deny_the_hits(db, emphora):
    store(db, recording(TEXT))
    assert emphora("search", '"very"', "--page", 2).err.startswith("No hits on page 2;")
