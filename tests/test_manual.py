"""The examples in the manual, run on a corpus whose answers are known."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import soundfile
from made_up import recording, store

DOCS = Path(__file__).parents[1] / "docs"


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture
def sea(db, tmp_path):
    """The same sentence ten times: `very` is long, and `whale` the longest."""
    soundfile.write(tmp_path / "one.wav", np.zeros(8000 * 20), 8000)
    phones = {5 * sentence + 3: "EH AH" for sentence in range(10)}
    text, seconds = "We saw _very_ little whale. " * 10, [0.1, 0.1, 0.4, 0.2, 0.5] * 10
    store(db, recording(text, seconds, phones=phones, audio=tmp_path / "one.wav"))
    return db


def test_the_cookbook_answers_its_questions(sea):
    answers = [list(sea.sql(query)) for query in examples("cookbook.md", "sql")]
    assert {row[0] for row in answers[0][:2]} == {"very", "whale"}
    assert [rows[0] for rows in answers[1:7]] == [
        ("very", 10, 1, 0),
        ("sentence", 10, pytest.approx(0.5), 1),
        ("Ann", pytest.approx(6 / 1.3)),
        ("fiction", 1, 0.4, None),
        ("very", 10, 24, None),
        (1, 0.2, 0.2),
    ]
    assert sorted(answers[7]) == [("", 40, 0), (".", 9, 0)]
    assert answers[8:] == [[("AH", 40, pytest.approx(4.5))], [("00101", 10, "We saw very little whale.")]]


@pytest.mark.parametrize("page", ["runs.md", "search.md"])
def test_the_commands_of_a_page_run(sea, emphora, page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in "".join(examples(page, "sh")).splitlines():
        assert emphora(*shlex.split(line.partition(" > ")[0])[1:]).code == 0, line


def test_the_python_example_runs(sea, capsys):
    exec(examples("python.md", "python")[0], {})
    assert capsys.readouterr().out.split() == ["50", "0", "0"]
