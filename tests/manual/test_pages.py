"""Follow each page as a newcomer would: its blocks from top to bottom, in one folder and on one corpus."""

import re
from pathlib import Path

import pytest
from manual.pages import PAGES, RUNNABLE, blocks
from manual.reader import Reader

import corpus
import training

pytestmark = pytest.mark.slow

# These start from nothing. The others find the demo's story in their corpus.
FROM_NOTHING = {"README", "tutorial", "ingest", "import", "segmentation"}


def needs_a_segmenter(db):
    db.import_alignments("meetings.tsv", jobs=1)
    db.create_dataset("talks", of="passages")
    training.train_segmenter("talks", "model", model="boosted")


def needs_a_model(db):
    db.create_dataset("emphasis")
    training.train("emphasis", "emphasis", "models/emphasis")


def needs_a_recipe(db):
    Path("recipe.toml").write_text(blocks("training", "toml")[0].code)


# What a page takes from another, or from its own prose.
NEEDS = {"import": needs_a_segmenter, "explorer": needs_a_model, "training": needs_a_recipe}


def to_run(page):
    return [block for block in blocks(page, *RUNNABLE) if not block.why_not_run]


def headings(text):
    return {tuple(line.split()) for line in re.findall(r"(.*)\n──", text)}


@pytest.mark.usefixtures("_small_models")
@pytest.mark.parametrize("page", [page for page in PAGES if to_run(page)])
def test_a_page_can_be_followed(page, demo, home, new_database, emphora, monkeypatch):
    demo_url, _ = demo
    with new_database() if page in FROM_NOTHING else new_database(demo_url) as url:
        # Making a server takes seconds, so only a page that stops its server gets one of its own.
        stops = any(re.search(r"db stop|database\.stop", block.code) for block in to_run(page))
        monkeypatch.setenv("EMPHORA_DB", str(home / "default") if stops else url)
        if page in NEEDS:
            with corpus.open() as db:
                NEEDS[page](db)
        reader = Reader(emphora, monkeypatch)
        for block in to_run(page):
            reader.follow(block)
    # The figures of a table that a page shows are another corpus's, but its columns must be today's.
    shown = "".join(block.code for block in blocks(page, "text"))
    assert headings(shown) <= headings(reader.printed)
