"""The Python programs in the manual of 0.2.0 run on today's code."""

import re
from pkgutil import resolve_name

import pytest
from manual.pages import ROOT

import corpus
import training

PROGRAMS = re.findall(
    r"(?s)## (\w+)\n\n```python\n(.*?)```", (ROOT / "tests/released/0.2.0/programs.txt").read_text("utf-8")
)
NAMED_IN_PROSE = [
    "corpus.EmphoraError",
    "corpus.UsageError",
    "corpus.database.status",
    "corpus.database.stop",
    "corpus.datasets.manifest.read_export",
    "training.run_experiment",
]


def prepare(page, db):
    """Do what the page's shell commands had done before its program."""
    if page == "segmentation":
        db.import_alignments("meetings.tsv", jobs=1)
        db.create_dataset("talks", of="passages")
        training.train_segmenter("talks", "model", model="boosted")
    elif page == "training":
        db.create_dataset("emphasis")
        db.create_dataset_from_files("google", ["train.jsonl", "dev.jsonl", "test.jsonl"])
    elif page == "tutorial":
        db.create_dataset("audiobooks")
        training.train("emphasis", "audiobooks", "stress")


def test_what_they_import_is_there():
    imports = [line for _, code in PROGRAMS for line in re.findall(r"(?m)^(?:from|import) .*", code)]
    assert "from corpus.formats.texts import read_document" in imports
    exec("\n".join(line for line in imports if "training." not in line), {})
    assert all(callable(resolve_name(name)) for name in NAMED_IN_PROSE)


@pytest.mark.slow
@pytest.mark.usefixtures("home", "_small_models")
@pytest.mark.parametrize("page", dict(PROGRAMS))
def test_a_page_s_programs_run(page, demo, new_database, monkeypatch):
    demo_url, _ = demo
    with new_database() if page in ("ingest", "import", "segmentation") else new_database(demo_url) as url:
        monkeypatch.setenv("EMPHORA_DB", url)
        with corpus.open() as db:
            prepare(page, db)
        for code in (code for name, code in PROGRAMS if name == page):
            exec(compile(code, f"{page}.md of 0.2.0", "exec"), {"__name__": "__main__"})
