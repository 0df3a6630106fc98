import shutil

import dask_cluster
import pytest
from scipy import stats

import corpus
from corpus.experiments.trials import Trial, summarise
from training.experiments.recipes import read_recipe
from training.experiments.tagging.recipe import parse_grid

RECIPE = """
task = "compression"
seeds = 2
datasets = { Short = "short" }
aux = ["stress"]
settings = { width = 8, vectors = "none", epochs = 1, feeding = "A:50 C:100" }
models = { bilstm = {}, narrow = { model = "lstm", seeds = 1 } }
"""


@pytest.fixture
def run(toy, new_database, emphora, tmp_path):
    with new_database(toy[0]) as url:

        def experiment(recipe, *options, out="out"):
            (tmp_path / "grid.toml").write_text(recipe)
            common = ("--db", url, "--out", tmp_path / out, "--format", "json")
            return emphora("experiment", tmp_path / "grid.toml", *common, *options)

        with corpus.open(url) as db:
            experiment.db = db
            yield experiment


def test_a_grid_is_stored_tabled_and_resumed(run, tmp_path):
    first = run(RECIPE, "--seeds", 1, "--no-store", "--jobs", 1)
    assert "4 of 4 trials" in first.err
    assert not list(run.db.experiments())

    whole = run(RECIPE, "--jobs", 2)
    assert "2 of 6 trials" in whole.err
    cells = [(row["model"], row["aux"], row["seeds"], row["W.Acc_p"] is not None) for row in whole.rows]
    assert cells == [
        ("lookup", "none", 1, False),
        ("bilstm", "none", 2, False),
        ("bilstm", "stress", 2, True),
        ("narrow", "none", 1, False),
        ("narrow", "stress", 1, False),
    ]
    assert whole.rows[3] == first.rows[3]
    assert (tmp_path / "out" / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert list(run.db.sql("select count(*), count(model) from trials where experiment = 'grid'")) == [(7, 4)]

    again = run(RECIPE, out="elsewhere")
    assert ("0 of 6 trials" in again.err, again.rows) == (True, whole.rows)

    assert "2 of 6 trials" in run(RECIPE.replace("seeds = 1", "seeds = 1, width = 4")).err
    assert [row[:2] for row in run.db.experiments()] == [("grid", 1), ("grid", 2)]


@pytest.mark.slow
def test_a_cluster_gives_the_same_trials_without_reaching_the_corpus(run, tmp_path):
    local = run(RECIPE, "--seeds", 1, "--no-store", "--jobs", 1)
    with dask_cluster.cluster() as cluster:
        cluster.add_worker(threads=2)
        remote = run(RECIPE, "--seeds", 1, "--scheduler", cluster.address, out="shared")
    assert "4 of 4 trials" in remote.err and (remote.code, remote.rows) == (0, local.rows)
    assert len(run.db.experiment("grid").trials()) == 5
    weights = [
        [path.read_bytes() for path in sorted((tmp_path / out).rglob("*.safetensors"))]
        for out in ("out", "shared")
    ]
    assert weights[0] == weights[1] != []


def test_vectors_count_by_their_content_and_not_by_their_place(run, tmp_path):
    recipe = (
        'task = "compression"\ndatasets = "short"\nsettings = { width = 4, epochs = 1, vectors = "a/v.txt" }'
    )
    (tmp_path / "a").mkdir()
    (tmp_path / "a" / "v.txt").write_text("the 1 2\n")
    assert "1 of 1 trials" in run(recipe).err
    (tmp_path / "a" / "v.txt").write_text("the 1 2\ncat 3 4\n")
    assert "1 of 1 trials" in run(recipe).err
    shutil.move(tmp_path / "a", tmp_path / "b")
    assert "0 of 1 trials" in run(recipe.replace("a/v", "b/v"), "--no-store").err


def test_two_labels_for_one_trial_train_it_once(run):
    recipe = RECIPE.replace('"lstm"', '"bilstm"').replace('["stress"]', "[]")
    outcome = run(recipe, "--seeds", 1, "--jobs", 2)
    assert outcome.code == 0, outcome.err
    assert len({str(trial.curve) for trial in run.db.experiment("grid").trials() if trial.curve}) == 1


def test_a_failed_trial_spares_the_others(run):
    outcome = run(RECIPE.replace("seeds = 1", 'vectors = "absent.bin"'), "--seeds", 1)
    assert (outcome.code, [row["model"] for row in outcome.rows]) == (1, ["lookup", "bilstm", "bilstm"])
    assert "2 trial(s) failed" in outcome.err


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("task", "tusk", "unknown key 'tusk'; did you mean 'task'?"),
        ("seeds = 2", "seeds = 0", "seeds"),
        ("width", "wide", "in [settings], unknown key 'wide'; did you mean 'width'?"),
        ("epochs = 1", 'epochs = "1"', "whole number"),
        ('"stress"', '"absent"', "no dataset"),
        ("{ bilstm = {}, narrow", "[] #", "no models"),
        ("narrow", "lookup", "baseline"),
        ("seeds = 2", "seeds 2", "not valid TOML"),
    ],
)
def test_a_bad_recipe_is_named_before_any_training(run, old, new, message):
    outcome = run(RECIPE.replace(old, new))
    assert (outcome.code, message in outcome.err, list(run.db.experiments())) == (1, True, [])


@pytest.mark.parametrize(("name", "cells"), [("emphasis", 2), ("google", 9), ("broadcast", 18)])
def test_the_papers_recipes_ship(name, cells):
    grid = parse_grid(*read_recipe(name))
    assert len(grid.datasets) * len(grid.models) * (1 + len(grid.aux)) == cells
    assert {variant.seeds for variant in grid.models.values()} == {32}


def test_intervals_and_tests_agree_with_scipy():
    scores = {"none": [80.1, 80.5, 79.8, 80.0], "gaze": [80.9, 80.4, 81.3]}
    trials = [Trial({"aux": aux}, n, {"F": x}) for aux, each in scores.items() for n, x in enumerate(each)]
    _, gaze = summarise(trials).dicts()
    interval = stats.ttest_1samp(scores["gaze"], 0).confidence_interval()
    assert (gaze["F"] - gaze["F_ci95"], gaze["F"] + gaze["F_ci95"]) == pytest.approx(tuple(interval))
    assert gaze["F_p"] == pytest.approx(stats.ttest_ind(*scores.values(), equal_var=False).pvalue)
