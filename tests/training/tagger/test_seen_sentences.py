"""No score of a tagger includes a sentence that it learnt from or was tuned on."""

import json
import random
import shutil

import pytest
from made_up import recording, store

import training
from corpus import EmphoraError
from corpus.datasets.manifest import read_manifest, write_manifest
from training.data.sources import Listed
from training.experiments.recipes import read_recipe
from training.experiments.tagging.recipe import parse_grid
from training.tagger.held_out import fingerprints, separate, unseen
from training.tagger.model import load

TINY = {"width": 4, "vectors": "none", "epochs": 1}


def made_up(seed, count):
    choose = random.Random(seed)
    words = ([f"word{choose.randrange(200)}" for _ in range(12)] for _ in range(count))
    return [{"tokens": x, "is_word": [True] * 12, "labels": choose.choices([0, 1], k=12)} for x in words]


TRAIN, DEV, TEST, AUX, NEW = (made_up(seed, 10) for seed in range(5))


def listed(**splits):
    splits = {name: [{"tokens": text.split()} for text in texts] for name, texts in splits.items()}
    return Listed("texts", "", "tagging", splits)


@pytest.fixture
def dataset(db, tmp_path):
    def create(name, **splits):
        paths = [tmp_path / f"{name}-{split}.jsonl" for split in splits]
        for path, examples in zip(paths, splits.values(), strict=True):
            path.write_text("\n".join(map(json.dumps, examples)))
        return db.create_dataset_from_files(name, paths)

    create("own", train=TRAIN, dev=DEV, test=TEST)
    create("side", train=AUX + DEV[:1] + TEST[:2], dev=made_up(5, 2), test=made_up(6, 2))
    create("mixed", train=made_up(7, 5), dev=made_up(8, 2), test=TRAIN[:4] + DEV[:3] + AUX[:2] + NEW)
    create("new", train=made_up(7, 5), dev=made_up(8, 2), test=NEW)
    return create


@pytest.fixture
def model(dataset, db, tmp_path):
    training.train("compression", "own", tmp_path / "model", aux="side", db=db.url, **TINY)
    return tmp_path / "model"


def test_train_dev_and_auxiliary_sentences_are_left_out_under_any_name(model, db, tmp_path, caplog):
    db.dataset("mixed").export(tmp_path / "renamed")
    expected = training.evaluate(model, "new", db=db.url).dicts()
    assert "score" not in caplog.text
    assert training.evaluate(model, tmp_path / "renamed").dicts() == expected
    assert "Left 9 of 19 sentences out of the test score on mixed@1" in caplog.text
    assert b"word" not in b"".join(each.tobytes() for each in vars(load(model).seen).values())


def test_the_auxiliary_task_loses_dev_and_test(dataset, db, tmp_path, caplog):
    dataset("clean", train=AUX, dev=made_up(5, 2), test=made_up(6, 2))
    for aux in ("side", "clean"):
        training.train("compression", "own", tmp_path / aux, aux=aux, db=db.url, **TINY)
    assert caplog.text.count("Left") == 1
    assert "Left 3 of 13 sentences of side@1 out of the auxiliary task" in caplog.text
    for name in ("weights.safetensors", "vocabulary.json", "seen.npz"):
        assert (tmp_path / "side" / name).read_bytes() == (tmp_path / "clean" / name).read_bytes()
    with pytest.raises(EmphoraError, match="another auxiliary dataset"):
        separate(listed(train=["a"], dev=["b"], test=["c"]), listed(train=["B", "c"]))


def test_nothing_left_is_refused_and_the_own_train_split_is_scored(model, dataset, db, emphora, caplog):
    dataset("swapped", train=AUX, dev=NEW, test=TRAIN)
    for split in ("train", "test"):
        refused = emphora("evaluate", model, "swapped", "--split", split)
        assert (refused.code, refused.out) == (1, "") and "nothing is left to score" in refused.err
    for split in ("train", "dev"):
        (found, _) = training.evaluate(model, "own", split, db=db.url).dicts()
        assert found["W.Acc"] == round(load(model).score(db.dataset("own"), split)["W.Acc"], 2)
    assert "say nothing of new data" in caplog.text
    assert [row["model"] for row in training.evaluate(model, "new", "train", db=db.url).dicts()] == ["bilstm"]


def test_a_model_without_fingerprints_is_traced_by_its_datasets_hashes(model, db, caplog):
    expected = training.evaluate(model, "new", db=db.url).dicts()
    about = json.loads((model / "model.json").read_text())
    about["files"].remove("seen.npz")
    (model / "model.json").write_text(json.dumps(about))
    assert training.evaluate(model, "mixed", db=db.url).dicts() == expected
    training.evaluate(model, "own", db=db.url)  # its auxiliary task had these two
    assert "Left 2 of 10" in caplog.text and "not at hand" not in caplog.text
    about["datasets"]["main"]["hash"] = "0" * 64
    (model / "model.json").write_text(json.dumps(about))
    training.evaluate(model, "mixed", db=db.url)
    assert "not at hand (own@1)" in caplog.text


def test_damaged_fingerprints_are_named(model):
    (model / "seen.npz").write_bytes((model / "seen.npz").read_bytes()[:100])
    with pytest.raises(EmphoraError, match=r"seen\.npz is damaged"):
        load(model)


def test_a_saved_model_cannot_hand_on_what_it_saw_as_an_encoder(toy, tiny_encoder, tmp_path):
    """If this ever becomes possible, the new model has to take over the fingerprints of the first."""
    options = {"model": "transformer", "epochs": 1, "batch_size": 500}
    training.train("emphasis", toy[1] / "stress", tmp_path / "a", encoder=tiny_encoder, **options)
    assert len(load(tmp_path / "a").seen.learnt)
    for start in (options | {"encoder": tmp_path / "a"}, {"vectors": tmp_path / "a"}):
        with pytest.raises(EmphoraError, match=r"model\.safetensors"):
            training.train("emphasis", toy[1] / "stress", tmp_path / "b", **start)


def test_a_sentence_is_known_by_its_words():
    long = "The queen-mother didn't come down to the harbour on the day that the old ferry left for good ."
    known = {
        long.lower().replace("-", " - ").replace("n't", " n’t"): True,
        long.replace("good", "ever"): True,
        "to the harbour on the day that the old ferry left": True,
        "YES !": True,
        "Yes , she did .": False,
        "किताब": True,
        "कातिब": False,
        "Nobody in all the town could say who had come down to the harbour on the day it snowed": False,
    }
    seen = fingerprints(listed(train=[long, "Yes .", "किताब"]).examples("train"))
    assert (~unseen(listed(test=known), "test", [seen])).tolist() == list(known.values())


def test_a_prompt_that_several_people_read_is_scored_nowhere(db, tmp_path, caplog, emphora):
    """The export is edited, so that the test does not depend on how a dataset treats repeated texts."""

    def export(name, **splits):
        folder = shutil.copytree(tmp_path / "export", tmp_path / name)
        for split, examples in splits.items():
            (folder / f"{split}.jsonl").write_text("\n".join(map(json.dumps, examples)))
        write_manifest(folder, read_manifest(folder) | {"hash": name})
        return folder

    (tmp_path / "all.jsonl").write_text("\n".join(map(json.dumps, TRAIN + DEV + TEST)))
    db.create_dataset_from_files("prompts", tmp_path / "all.jsonl").export(tmp_path / "export", "jsonl")
    clean = export("clean", train=TRAIN, dev=DEV, test=TEST)
    shared = export("shared", train=TRAIN, dev=TRAIN[:5] + DEV, test=TRAIN + DEV[:2] + TEST)
    first, second = (
        training.train("compression", each, tmp_path / f"{each.name}-model", **TINY).about
        for each in (clean, shared)
    )
    assert (first["dev"], first["dev_lookup"]) == (second["dev"], second["dev_lookup"])
    assert "Left 5 of 15 sentences out of the dev score" in caplog.text

    export("side", train=AUX + TEST[:2])
    (tmp_path / "grid.toml").write_text(
        'task = "compression"\ndatasets = ["./clean", "./shared"]\naux = ["./side"]\n'
        'settings = { width = 4, vectors = "none", epochs = 1 }'
    )
    ran = emphora("experiment", tmp_path / "grid.toml", "--out", tmp_path / "o", "-j", 1, "--format", "json")
    rows = [row | {"data": None} for row in ran.rows]
    assert len(rows) == 6 and rows[:3] == rows[3:]
    assert "Left 12 of 22 sentences out of the test score" in ran.err and "auxiliary task" in ran.err

    with pytest.raises(EmphoraError, match="nothing is left to score in the dev split"):
        training.train("compression", export("same", train=TRAIN, dev=TRAIN), tmp_path / "m", **TINY)

    # The lookup of another dataset does not learn the sentences that it is scored on.
    scores = [
        training.evaluate(tmp_path / "clean-model", export(name, train=train, test=NEW)).dicts()
        for name, train in (("apart", AUX), ("twice", AUX + NEW))
    ]
    assert scores[0] == scores[1]


@pytest.mark.parametrize("name", ["emphasis", "google", "broadcast"])
def test_the_papers_recipes_ask_for_the_papers_labels(name):
    assert parse_grid(*read_recipe(name)).labels == {"emphasis": "paper"}


def test_an_experiment_refuses_labels_of_another_method(db, emphora, tmp_path):
    for name in "abc":
        store(db, recording(f"We saw {name} whales today. They saw {name} too.", name=name))
    db.label("prominence", method="prominence", jobs=1)
    db.create_dataset("emphasis", run="prominence").export(tmp_path / "export")
    recipe = 'task = "emphasis"\nsettings = { width = 4, vectors = "none", epochs = 1 }\n'
    command = ("experiment", tmp_path / "r.toml", "--out", tmp_path / "out", "--jobs", 1)
    for reference in ("./export", "emphasis"):
        (tmp_path / "r.toml").write_text(f'{recipe}datasets = {{ e = "{reference}" }}\nlabels.e = "paper"')
        refused = emphora(*command)
        assert refused.code == 1 and "dataset create emphasis --run paper" in refused.err
    assert emphora("dataset", "create", "emphasis", "--run", "paper").code == 0
    assert emphora(*command).code == 0
    (tmp_path / "r.toml").write_text(f'{recipe}datasets = "emphasis"\nlabels.other = "paper"')
    assert "one of the datasets" in emphora(*command).err
