"""A whole segmentation experiment, on two made-up genres and a tagged text."""

import shutil

import dask_cluster
import numpy as np
import pytest

from corpus.errors import EmphoraError
from training.experiments.recipes import read_recipe
from training.experiments.segmentation import fitting, trials
from training.experiments.segmentation.recipe import parse_recipe

RECIPE = """
task = "boundaries"
neural = false
auxiliary = ["book*.txt"]

[genres.slow]
dataset = "slow"
transcripts = "heard"
splices = "clips"

[genres.quick]
dataset = "quick"

[genres.tagged]
language = "cs"
train = ["train.conllu"]
dev = ["dev.conllu"]
test = ["test.conllu"]
"""


def sentences(rng, count):
    for length in rng.integers(1, 6, count):
        middle = rng.choice("red tall old we it then now there".split(), length)
        yield [rng.choice(["we", "it", "then"]), *middle, rng.choice(["now", "there", "red"])]


@pytest.fixture
def recipe(db, emphora, tmp_path):
    rng = np.random.default_rng(0)
    for folder in ("slow", "quick", "heard", "clips"):
        (tmp_path / folder).mkdir()
    for genre, pause in (("slow", 1.0), ("quick", 0.1)):
        for name in (f"{genre}{number}" for number in range(3)):
            rows, heard, clips, now = ["word,start,end"], [], ["start\tskipped"], 0.0
            for number, words in enumerate(sentences(rng, 60)):
                clips.append(f"{now - 0.01:.2f}\t{int(number in (10, 20))}")
                for place, word in enumerate(words, 1):
                    last = place == len(words)
                    rows.append(
                        f"{word.title() if place == 1 else word}{'.' * last},{now:.2f},{now + 0.3:.2f}"
                    )
                    heard.append(f"{name} 1 {now:.2f} 0.3 {'um' if len(heard) % 10 == 5 else word}")
                    now += 0.3 + pause * rng.uniform(0.3, 1) * (last or rng.random() < 0.1)
            (tmp_path / genre / f"{name}.csv").write_text("\n".join(rows))
            (tmp_path / "heard" / f"{name}.ctm").write_text("\n".join(heard))
            (tmp_path / "clips" / f"{name}.tsv").write_text("\n".join(clips))
        assert emphora("import", tmp_path / genre, "--jobs", 1).code == 0
        query = f"select passage_id from passages where book = '{genre}'"
        assert emphora("dataset", "create", genre, "--of", "passages", "--sql", query).code == 0
    (tmp_path / "book.txt").write_text(" ".join(f"{' '.join(s).capitalize()}." for s in sentences(rng, 200)))
    for split in ("train", "dev", "test"):
        lines = (
            "\t".join([str(n), word, "_", word[0].upper(), *"______"])
            for words in sentences(rng, 60)
            for n, word in enumerate(words, 1)
        )
        (tmp_path / f"{split}.conllu").write_text("\n".join(lines))
    (tmp_path / "small.toml").write_text(RECIPE)
    return tmp_path / "small.toml"


@pytest.mark.slow
def test_one_recipe_gives_every_table_and_goes_on_where_it_stopped(recipe, db, emphora, monkeypatch):
    out = recipe.parent / "out"
    command = ("experiment", recipe, "--out", out, "--format", "json")
    metrics = trials.Judge.metrics

    def stopping(judge, cell):
        if cell.trained == "quick":
            raise EmphoraError("stopped")
        return metrics(judge, cell)

    with monkeypatch.context() as patched:
        patched.setattr(trials.Judge, "metrics", stopping)
        assert "stopped" in emphora(*command).err
    stored = len(db.experiment("small").trials())
    monkeypatch.delattr(fitting, "fit_systems")  # nothing may be fitted twice
    done = emphora(*command)
    assert stored and f"{len(done.rows) - stored} of {len(done.rows)} trials" in done.err
    assert emphora(*command).rows == done.rows and len(db.experiment("small@1").trials()) == len(done.rows)

    rows = {(row["trained"], row["tested"], row["transcript"], row["system"]): row for row in done.rows}
    both, text = (rows["slow", "slow", "reference", system] for system in ("text+pause", "text"))
    assert both["F"] > max(text["F"], 85) and both["p"] < 0.05
    assert both["error_reduction"] == pytest.approx(100 * (both["F"] - text["F"]) / (100 - text["F"]), abs=1)
    assert rows["slow", "slow", "recognised", "text+prosody"]["WER"] == pytest.approx(10, abs=0.5)
    assert (
        rows["slow", "quick", "reference", "pause"]["F"] < rows["quick", "quick", "reference", "pause"]["F"]
    )
    assert ("tagged", "tagged", "reference", "tags+words") in rows
    assert ("slow", "slow", "reference", "tags") not in rows  # no tagger was named

    finished = db.experiment("small").trials()
    first = finished[0]
    left_out = {t.cell["transcript"]: t.metrics["left_out"] for t in finished if t.cell["tested"] == "slow"}
    assert left_out == {"reference": 2, "recognised": 2, "with splices": 0}
    report = (out / "report.md").read_text()
    assert f"| text+pause | {both['F']} |" in report and "pause, from quick" in report
    assert all(
        "</svg>" in (out / f"{name}.svg").read_text() for name in ("text-sources", "combined", "usage")
    )
    (labelled,) = emphora("predict", first.model, recipe.parent / "heard/slow0.ctm", "--format", "json").rows
    assert 30 < sum(labelled["labels"]) < 120

    # A finished neural model is taken as it is, but only if it was trained on the same dataset.
    recipe.write_text(RECIPE.replace("false", "true"))
    shutil.copytree(first.model, out / "models/slow")
    shutil.copytree(first.model, out / "models/quick")
    assert "was not trained on quick@1" in emphora(*command).err
    shutil.rmtree(out / "models/quick")
    (own,) = out.glob("hmm/*/quick/words")
    shutil.copytree(own, out / "models/quick")
    neural = [row["F"] for row in emphora(*command).rows if row["system"] == "neural"]
    assert len(neural) == 6 and neural[0] == rows["slow", "slow", "reference", "words"]["F"]


@pytest.mark.slow
def test_a_cluster_gives_the_same_table(recipe, emphora):
    recipe.write_text(RECIPE.partition("[genres.quick]")[0])
    command = ("experiment", recipe, "--format", "json", "--out")
    local = emphora(*command, recipe.parent / "local")
    recipe.write_text(f'name = "remote"\n{recipe.read_text()}')
    with dask_cluster.cluster() as cluster:
        cluster.add_worker()
        remote = emphora(*command, recipe.parent / "shared", "--scheduler", cluster.address)
    assert "Fitting" in remote.err and remote.rows == local.rows != []


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"genres": {}}, "names no genres"),
        ({"neural": "yes"}, "true or false"),
        ({"auxiliary": [1]}, "list of files"),
        ({"auxiliary": ["$NO_SUCH_VARIABLE/a.txt"]}, "set the variable"),
        ({"genres": {"a": {"dataset": "a", "splice": "x"}}}, "unknown key 'splice'; did you mean 'splices'"),
        ({"genres": {"../a": {"dataset": "a"}}}, "letters, digits"),
        ({"genres": {"a": {"train": ["r.toml"]}}}, "needs a `dataset`"),
        ({"genres": {"a": {split: ["r.toml"] for split in ("train", "dev", "test")}}}, "trained and tested"),
    ],
)
def test_a_wrong_recipe_is_refused_before_any_work(tmp_path, change, cause):
    (tmp_path / "r.toml").touch()
    with pytest.raises(EmphoraError, match=cause):
        parse_recipe({"name": "r", "genres": {"a": {"dataset": "a"}}} | change, tmp_path / "r.toml")


def test_the_shipped_recipe_finds_its_files(data):
    genres = parse_recipe(*read_recipe("segmentation")).genres
    assert [name for name, genre in genres.items() if genre.recognise] == ["audiobooks", "interviews"]
    assert genres["czech"].tagger is None and len(genres["meetings"].auxiliary) == 2
