"""What each release stored opens whole in today's code. The folders beside this file never change."""

import json
from pathlib import Path

import pytest
from contents import held_out_posteriors, tables, view_digests
from made_up import recording, store

import corpus
import training
from corpus import database
from corpus.datasets.manifest import check_files, read_export
from corpus.db.connection import known_schemas, stored_schema

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))


@pytest.fixture(scope="module", params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def expected(release):
    return json.loads((release / "expected.json").read_text())


@pytest.fixture(scope="module")
def restored(release, make_database):
    url = make_database("template0")
    database.restore(release / "corpus.sql.gz", url)
    return url


@pytest.fixture
def old(restored, new_database):
    with new_database(restored) as url, corpus.open(url) as db:
        yield db


def test_every_row_is_migrated_and_every_run_shows_what_it_did(old, expected):
    assert stored_schema(old.connection) == known_schemas()[-1]
    assert {name: len(rows) for name, rows in tables(old.url).items()}.items() >= expected["rows"].items()
    for run, digests in expected["views"].items():
        assert view_digests(old, expected["columns"], run) == digests, run
    assert old.search('[word="the"] [emphatic]').count() == expected["search"]


def test_datasets_keep_their_content_and_equal_their_exports(old, release):
    assert old.dataset("stress").verify()
    for name in ("talks", "story"):
        assert check_files(release / name)["hash"] == old.dataset(name).hash
        for split in ("train", "dev", "test"):
            assert list(read_export(release / name, split)) == list(old.dataset(name).examples(split))


def test_work_goes_on_where_it_stopped(old):
    before = old.stats()["words"]
    store(old, recording("Five more words go in."))
    old.label("strict", threshold=20)
    assert old.corrections("demo").undo()
    assert old.create_dataset("story").version == 2
    assert old.stats()["words"] == before + 5
    assert [trial.metrics for trial in old.experiment("made-up").trials()] == [{"W.Acc": 50.0}]


def test_the_tagger_gives_the_same_labels(release, expected):
    sentences = expected["predictions"]["tagger"]
    found = training.load_labeller(release / "tagger").label_tokens([each["tokens"] for each in sentences])
    assert found == [each["labels"] for each in sentences]


@pytest.mark.parametrize("kind", ["bilstm", "boosted", "hmm"])
def test_a_segmenter_gives_the_same_boundaries(release, expected, kind):
    model, then = training.load_segmenter(release / kind), expected["predictions"][kind]
    assert model.predict(release / "words.tsv")[0].labels == then["labels"]
    # A network runs in bfloat16 on some processors.
    tolerance = 0.02 if kind == "bilstm" else 1e-4
    assert held_out_posteriors(model, release / "talks") == pytest.approx(then["posteriors"], abs=tolerance)


@pytest.mark.parametrize(("name", "to"), [("story", "jsonl"), ("talks", "parquet")])
def test_a_version_keeps_its_card(old, release, tmp_path, name, to):
    old.dataset(name).export(tmp_path, to)
    assert (tmp_path / "README.md").read_bytes() == (release / name / "README.md").read_bytes()
