"""The generated references describe everything, and say what the code says."""

import runpy

import pytest
from manual.pages import ROOT

import emphora

SCRIPT = runpy.run_path(str(ROOT / "scripts/write_reference.py"))


@pytest.fixture(scope="module")
def pages(new_database):
    with new_database() as url, emphora.open(url) as db:
        return SCRIPT["pages"](db)


@pytest.mark.parametrize("name", ["commands.md", "api.md", "columns.md"])
def test_a_reference_is_complete_and_up_to_date(pages, name):
    heading, undescribed = "", []
    for line in pages[name].splitlines():
        heading = line if line.startswith("#") else heading
        undescribed += [f"{heading} {line}"] * (SCRIPT["UNDESCRIBED"] in line)
    assert undescribed == []
    is_current = (SCRIPT["FOLDER"] / name).read_text(encoding="utf-8") == pages[name]
    assert is_current, "run `python scripts/write_reference.py`"


def test_a_call_without_a_docstring_is_noticed(monkeypatch):
    def undescribed(self) -> None:
        pass

    before = SCRIPT["api_page"]().count(SCRIPT["UNDESCRIBED"])
    monkeypatch.setattr(emphora.Corpus, "undescribed", undescribed, raising=False)
    assert SCRIPT["api_page"]().count(SCRIPT["UNDESCRIBED"]) == before + 1
