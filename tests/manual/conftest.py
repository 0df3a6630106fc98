"""The corpus and the files that a reader of the manual starts with."""

import os
import shutil
import sys

import pytest

import corpus
from corpus.ingest.demo import RECORDINGS
from training.tagger.settings import Settings


@pytest.fixture(scope="session")
def demo(new_database, tmp_path_factory):
    """A corpus with the demo's story, and a folder of the files that the pages name."""
    import torch
    from manual.belongings import make_files

    torch.set_num_threads(1)
    folder = tmp_path_factory.mktemp("belongings")
    with new_database() as url:
        with corpus.open(url) as db:
            assert db.ingest(RECORDINGS).ok
            make_files(folder, db)
        yield url, folder


@pytest.fixture
def home(demo, open_folder, program, monkeypatch):
    """The reader's working folder, which is their home too, with the files that the pages name."""
    _, belongings = demo
    shutil.copytree(belongings, open_folder, dirs_exist_ok=True)
    open_folder.chmod(0o755)
    monkeypatch.chdir(open_folder)
    monkeypatch.setenv("HOME", str(open_folder))
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}:{sys.prefix}/postgresql/bin")
    monkeypatch.setattr("corpus.ingest.demo.default_folder", lambda: open_folder)
    return open_folder


@pytest.fixture
def _small_models(monkeypatch):
    """Settings are checked as the page gives them, and then cut to what takes no time."""
    check = Settings.__post_init__

    def check_and_cut(settings):
        check(settings)
        vars(settings).update(epochs=1, width=16)

    monkeypatch.setattr(Settings, "__post_init__", check_and_cut)
