"""One validator gives the same messages for TOML files and for keyword arguments."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import training
from corpus.books.book_file import read_book
from corpus.errors import EmphoraError, UsageError
from corpus.labels.recipe import LabelRecipe, Method
from training.experiments.recipes import read_recipe
from training.experiments.segmentation.recipe import parse_recipe
from training.experiments.tagging.recipe import parse_grid
from training.tagger.settings import Settings

GRID = 'task = "emphasis"\ndatasets = "a"\n'
GENRES = 'task = "boundaries"\n[genres.a]\n'


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda db: db.ingest([], titel="x"), "unknown key 'titel'; did you mean 'title'?"),
        (lambda db: db.import_alignments([], narrator="x"), "unknown key 'narrator'; did you mean 'reader'?"),
        (lambda db: db.ingest([], title=1984), "title must be one text in quotes, not 1984"),
        (lambda db: db.label(treshold=3), "unknown key 'treshold'; did you mean 'threshold'?"),
        (lambda db: db.label(cutoff="1"), "cutoff must be a prominence from 0 to 2, not '1'"),
        (lambda db: db.label(cutoff=float("nan")), "cutoff must be a prominence from 0 to 2, not nan"),
        (
            lambda db: db.label(scope="speakers"),
            "scope must be sentence, passage or speaker, not 'speakers'; did you mean 'speaker'?",
        ),
        (
            lambda _: training.train("emphasis", "a", "b", epoch=1),
            "unknown key 'epoch'; did you mean 'epochs'?",
        ),
        (
            lambda _: training.train_segmenter("a", "b", epoch=1),
            "unknown key 'epoch'; did you mean 'epochs'?",
        ),
        (lambda _: training.train_segmenter("a", "b", texts="c"), "texts must be a list of files, not 'c'"),
        (
            lambda _: training.train("emphasis", "a", "b", width=True),
            "width must be a whole number from 1 to 4096, not True",
        ),
        (
            lambda _: training.run_experiment("google", split="train"),
            "split must be dev or test, not 'train'",
        ),
    ],
)
def test_a_wrong_keyword_is_wrong_usage(db, call, message):
    with pytest.raises(UsageError) as refusal:
        call(db)
    assert str(refusal.value) == message


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('datasets = "a"', "it names no task"),
        ('task = "boundary"\n[genres.a]', "not 'boundary'; did you mean 'boundaries'?"),
        (f'{GRID}name = "a/b"', "name must be letters, digits, dots and dashes, not 'a/b'"),
        (f"{GRID}seed = 3", "unknown key 'seed'; did you mean 'seeds'?"),
        (f"{GRID}[settings]\nEpochs = 3", "in [settings], unknown key 'Epochs'; did you mean 'epochs'?"),
        (f"{GRID}[settings]\ncloze = true", "in [settings], unknown key 'cloze'"),
        (f"{GRID}[models.lstm]\nseeds = 0", "in [models.lstm], seeds must be a whole number from 1 to 1000"),
        (f"{GRID}[models]\nlstm = 3", "in [models], lstm must be a table, not 3"),
        (f'{GRID}models = ["bi-lstm"]', "not 'bi-lstm'; did you mean 'bilstm'?"),
        (f'{GENRES}datset = "a"', "in [genres.a], unknown key 'datset'; did you mean 'dataset'?"),
        (f'{GENRES}dataset = "a"\nrecognise = 1', "in [genres.a], recognise must be true or false, not 1"),
    ],
)
def test_a_wrong_recipe_is_a_fault_of_its_file(tmp_path, text, message):
    (path := tmp_path / "r.toml").write_text(text)
    with pytest.raises(EmphoraError) as refusal:
        (parse_recipe if "genres" in text else parse_grid)(*read_recipe(path))
    assert type(refusal.value) is EmphoraError
    assert str(refusal.value).startswith(f"{path}: ") and message in str(refusal.value)


def test_a_speaker_without_a_name_is_pointed_out(tmp_path):
    (tmp_path / "book.toml").write_text('[speakers]\nA = "Ann"\nB = " "')
    with pytest.raises(EmphoraError, match=r"book\.toml: in \[speakers\], B has no name"):
        read_book(tmp_path)


def test_numpy_numbers_and_paths_are_taken_as_plain_values():
    assert LabelRecipe.asked_for(cutoff=np.linspace(0, 2, 3)[1]) == LabelRecipe.asked_for(cutoff=1.0)
    assert Settings.of(seed=np.int64(3), vectors=Path("v.txt"), epochs=None) == Settings(
        seed=3, vectors="v.txt"
    )


def test_the_default_stop_list_still_selects_the_papers_method():
    assert LabelRecipe.asked_for(stop_words=None).method == Method.PAPER


def test_settings_are_recorded_as_given_so_that_stored_trials_are_still_found():
    recorded = Settings.of(learning_rate=1).recorded()
    assert repr(recorded["learning_rate"]) == "1" and "cloze" not in recorded


def test_the_library_is_not_loaded_when_a_command_starts():
    subprocess.run([sys.executable, "-c", "import sys, cli; sys.exit('msgspec' in sys.modules)"], check=True)
