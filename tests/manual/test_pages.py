"""Follow each page as a newcomer would: its blocks from top to bottom, in one folder and on one corpus."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from manual.belongings import make_files
from manual.pages import PAGES, RUNNABLE, blocks
from manual.reader import Reader

import corpus
import training
from corpus.intake.demo import RECORDINGS

# These start from nothing. The others find the demo's story in their corpus.
FROM_NOTHING = {"README", "install", "tutorial", "ingest", "import", "segmentation"}


def needs_a_segmenter(db):
    db.import_alignments("meetings.tsv", jobs=1)
    db.create_dataset("talks", of="passages")
    training.train_segmenter("talks", "model", model="boosted")


def needs_a_model(db):
    db.create_dataset("emphasis")
    training.train("emphasis", "emphasis", "models/emphasis", width=8, vectors="none", epochs=1)


def needs_a_recipe(db):
    db.create_dataset_from_files("gaze", "meco.csv")
    Path("recipe.toml").write_text(blocks("training", "toml")[0].code)


# What a page takes from another, or from its own prose.
NEEDS = {"import": needs_a_segmenter, "explorer": needs_a_model, "training": needs_a_recipe}


def to_run(page):
    return [block for block in blocks(page, *RUNNABLE) if not block.why_not_run]


def headings(text):
    return {tuple(line.split()) for line in re.findall(r"(.*)\n──", text)}


@pytest.fixture(scope="module")
def demo(new_database, tmp_path_factory):
    """A corpus with the demo's story, and a folder of the files that the pages name."""
    import torch

    torch.set_num_threads(1)
    folder = tmp_path_factory.mktemp("belongings")
    with new_database() as url:
        with corpus.open(url) as db:
            assert db.ingest(RECORDINGS).ok
            make_files(folder, db)
        yield url, folder


@pytest.mark.parametrize("page", filter(to_run, PAGES))
def test_a_page_can_be_followed(page, demo, new_database, open_folder, program, emphora, monkeypatch):
    demo_url, belongings = demo
    monkeypatch.chdir(
        shutil.copytree(belongings, open_folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    )
    open_folder.chmod(0o755)
    monkeypatch.setenv("HOME", str(open_folder))
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}:{sys.prefix}/postgresql/bin")
    # Making a server takes seconds, so only pages that look after one get their own.
    own_server = re.search(
        r"emphora (demo|db (?!url))|database\.", "".join(each.code for each in to_run(page))
    )
    with new_database() if page in FROM_NOTHING else new_database(demo_url) as url:
        monkeypatch.setenv("EMPHORA_DB", str(open_folder / "default") if own_server else url)
        with corpus.open(None if page in NEEDS or page not in FROM_NOTHING else url) as db:
            if own_server and page not in FROM_NOTHING:
                db.ingest(RECORDINGS)
            if page in NEEDS:
                NEEDS[page](db)
        reader = Reader(emphora, monkeypatch)
        for block in to_run(page):
            reader.follow(block)
    # The figures of a table that a page shows are another corpus's, but its columns must be today's.
    shown = "".join(block.code for block in blocks(page, "text"))
    assert headings(shown) <= headings(reader.printed)
