"""Measure runs in the views, in search, among the runs and in datasets. What is measured is tested apart."""

import operator

import numpy as np
import pytest
from made_up import column, drop_measures, recording, store

import corpus
from corpus.datasets.manifest import read_export
from corpus.db.block_measures import read_block_measures, write_block_measures
from corpus.db.connection import run_id, writing
from corpus.db.labels import read_spoken_words, write_labels
from corpus.db.runs import ensure_run
from corpus.labels.passages import label_words
from corpus.labels.recipe import LabelRecipe
from corpus.prosody.features import NAMES

TEXT = "One two, three four. Five six."
VALUES = [0.3, np.nan, -1.25, 0.30004, 2]
SIGNS = {"=": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}


def spoken(db):
    [batch] = read_spoken_words(db.connection, column(db, "select alignment_id from store.passage"))
    return batch


def measure(db, name, **measures):
    with writing(db.connection):
        run = ensure_run(db.connection, "measure", {"by": name}, [run_id(db.connection, "first")], stem=name)
        arrays = {key: np.array(values, dtype=np.float32) for key, values in measures.items()}
        write_block_measures(db.connection, run, spoken(db).blocks, arrays, with_audio=False)
    db.use_run(name)
    return run


def score(db, name, measure_run, scores):
    with writing(db.connection):
        parents = [run_id(db.connection, "first"), measure_run]
        run = ensure_run(db.connection, "label", LabelRecipe().parameters(), parents, stem=name)
        labels = label_words(spoken(db).words, LabelRecipe())._replace(prominence=np.array(scores))
        write_labels(db.connection, run, spoken(db), labels)
    db.use_run(name)


@pytest.fixture
def six(db):
    store(db, recording(TEXT, statuses={1: "doubtful", 2: "unspoken"}))
    drop_measures(db)
    return db


def values(db, name, **options):
    return column(db, f"select {name} from words order by position", **options)


def test_words_has_a_column_for_each_measure(db):
    assert tuple(db.sql("select * from words").columns[-len(NAMES) :]) == NAMES


def test_search_and_sql_agree_on_measures_and_scores(six):
    assert six.search("[f0_slope>0 | f0_slope<=0 | prominence!=0 | !speaker_change]").count() == 0
    run = measure(six, "slopes", f0_slope=VALUES, speaker_change=[0, 1, 0, 0, np.nan], f0_hz=[np.nan] * 5)
    score(six, "scored", run, VALUES)
    shown = [0.3, None, None, -1.25, 0.3, 2]
    for name in ("f0_slope", "prominence"):
        assert values(six, name) == shown
        for sign, function in SIGNS.items():
            holds = getattr(operator, function)
            expected = [n for n, value in enumerate(shown, 1) if value is not None and holds(value, 0.3)]
            assert [hit.position for hit in six.search(f"[{name}{sign}0.3]").hits()] == expected
    assert values(six, "speaker_change") == [False, True, None, False, False, None]
    assert [
        six.search(f"[{test}]").count() for test in ("speaker_change", "!speaker_change", "f0_hz<1e9")
    ] == [1, 3, 0]
    read = read_block_measures(six.connection, run, spoken(six).blocks, ["f0_slope"])
    np.testing.assert_array_equal(read["f0_slope"], [0.3, np.nan, -1.25, 0.3, 2])


def test_measure_runs_are_used_compared_and_dropped(six, emphora):
    early = measure(six, "early", word_s=[1, 2, 3, 4, 5])
    score(six, "scored", early, VALUES)
    measure(six, "late", word_s=[1, 2, 3, 9, np.nan])
    assert [values(six, "word_s", run=run)[4] for run in (None, "first", "early", "scored")] == [9, 9, 4, 4]
    assert [(row["name"], row["kind"], row["parent"], row["current_passages"]) for row in six.runs().dicts()][
        2:
    ] == [
        ("early", "measure", "first", 0),
        ("scored", "label", "early, first", 1),
        ("late", "measure", "first", 1),
    ]
    assert emphora("runs", "show", "late", "--format", "json").rows[0]["passages_with_audio"] == 0
    found = six.diff_runs("early", "late")
    assert (found.changes.measures_changed, found.changes.words_compared) == (2, 6)
    assert [each[-3:] for each in found.examples] == [
        ("Five", "word_s 4", "word_s 9"),
        ("six", "word_s 5", "word_s none"),
    ]

    six.drop_run("late")
    assert values(six, "word_s")[4] == 4
    six.drop_run("early")
    assert column(six, "select name from runs order by 1") == ["first", "paper"]
    assert list(six.sql("select measure_run, label_run from passages")) == [(None, "paper")]


def test_measures_belong_to_their_alignment(six):
    measure(six, "early", word_s=[1, 2, 3, 4, 5])
    store(six, recording(TEXT), aligner="second")
    assert values(six, "word_s") == [0.2] * 6
    six.use_run("first")
    assert values(six, "word_s")[0] == 1
    six.drop_run("first")
    assert column(six, "select name from runs where kind = 'measure'") == ["measures-second"]


def test_freezing_passages_measures_them_and_copies_the_measures(six, tmp_path):
    measure(six, "early", word_s=[1, 2, 3, 4, 5])
    store(six, recording("Seven eight.", [0.25, 0.5], name="two"))
    six.corrections().exclude(2)
    dataset = six.create_dataset("talks", of="passages", shares=(1, 0, 0))
    one, two = examples = list(dataset.examples())
    assert (one["word_s"], two["word_s"]) == ([1, 2, None, None, 3, None, 4, 5, None], [0.25, 0.5, None])
    assert (two["pause_after_s"], two["f0_hz"]) == ([0, None, None], [None] * 3)
    assert one["excluded"] == [False] * 6 + [True] * 3
    assert dataset.details["measures"] == list(NAMES)
    for to in ("parquet", "jsonl"):
        dataset.export(tmp_path / to, to)
        assert list(read_export(tmp_path / to, "train")) == examples
    with pytest.raises(corpus.EmphoraError, match="a dataset was made"):
        six.drop_run("early")


def test_freezing_another_run_measures_that_run_and_leaves_the_current_one(six):
    store(six, recording(TEXT, [0.5]), aligner="second")
    drop_measures(six)
    [example] = six.create_dataset("talks", of="passages", run="first").examples()
    assert (example["word_s"][0], values(six, "word_s")[0]) == (0.2, None)
