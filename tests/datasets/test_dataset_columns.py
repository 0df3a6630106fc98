"""A dataset carries any columns of `words`, with the values that the view shows."""

import csv
import gzip
import json

import pytest
from in_praat import Grid
from made_up import column, drop_measures, recording, store

from corpus.datasets.manifest import read_export
from corpus.db.catalogue import Column, add_columns, drop_columns, read_columns
from corpus.db.connection import writing
from corpus.db.layers import list_blocks, write_values
from corpus.errors import EmphoraError

WHOLE = {"shares": (1, 0, 0)}
ATTACHED = {"accent": ["H* L", None, 'a "b"\\'], "label": ["x"], "no": [True, False]}
RENAMED = {
    "word": "tokens",
    "level": "levels",
    "start_s": "starts",
    "end_s": "ends",
    "label": "attached_label",
}


@pytest.fixture
def annotated(db):
    store(db, recording("We saw a whale, at last. It was long.", [0.1, 0.9], statuses={7: "unspoken"}))
    db.label(method="prominence")
    with writing(db.connection):
        blocks = list_blocks(db.connection, column(db, "select id from store.alignment"))
        for name, values in ATTACHED.items():
            kind = "flag" if name == "no" else "text"
            [added] = add_columns(
                db.connection, [Column(name, "mine", "word", kind, "My own", attached=True)]
            )
            write_values(db.connection, blocks, {added: (values * 9)[:9]})
    return db


def of_words(examples, name):
    return [value for e in examples for value, is_word in zip(e[name], e["is_word"], strict=True) if is_word]


def test_prominence_and_confidence_are_there_by_default(annotated):
    dataset = annotated.create_dataset("d", **WHOLE)
    assert of_words(dataset.examples(), "confidence") == [0.9] * 6 and "prominence" in dataset.fields


@pytest.mark.parametrize("of", ["sentences", "passages"])
def test_every_column_is_frozen_as_the_view_shows_it_after_corrections(annotated, of):
    first = column(annotated, "select min(sentence_id) from words")[0]
    annotated.corrections("Ann").move_boundary(first, 2, "end", 0.18)
    annotated.corrections("Ann").set_label(first, 3, True)
    dataset = annotated.create_dataset("d", of=of, columns="all", include_unusable=True, **WHOLE)
    examples = dataset.to_arrow().to_pylist()
    shown = annotated.sql("select * from words order by position").to_arrow().to_pydict()
    for name, values in shown.items():
        field = "labels" if (name, of) == ("emphatic", "sentences") else RENAMED.get(name, name)
        if "[" in dataset.fields[field]:
            expected = pytest.approx(values, abs=1e-6) if name in ("start_s", "end_s") else values
            assert of_words(examples, field) == expected, name
        else:
            assert {example[field] for example in examples} == set(values), name


def test_later_versions_keep_the_columns_until_others_are_given(annotated, emphora):
    made = emphora(
        "dataset", "create", "d", "--columns", "Accent, word_s", "--columns", "no", "--shares", 1, 0, 0
    )
    assert made.code == 0 and "accent, word_s, no" in made.out
    kept = emphora("dataset", "create", "d")
    assert "--columns accent,word_s,no" in kept.err and "the same content as d@1" in kept.err
    assert emphora("dataset", "create", "d", "--columns", "").code == 0
    assert annotated.diff_datasets("d@2", "d@3").settings["extra columns"] == ("accent, word_s, no", None)
    assert "did you mean accent?" in emphora("dataset", "create", "d", "--columns", "acent").err
    assert "--columns no,accent" in emphora("dataset", "create", "d", "--columns", "no", "accent").err


def test_a_version_outlives_its_column_and_the_next_says_what_is_missing(annotated):
    dataset = annotated.create_dataset("d", columns=["accent"], **WHOLE)
    with writing(annotated.connection):
        drop_columns(annotated.connection, read_columns(annotated.connection, layer="mine"))
    assert of_words(dataset.examples(), "accent")[0] == "H* L"
    with pytest.raises(EmphoraError, match=r"(?s)no column 'accent'.*Kept .* --columns accent"):
        annotated.create_dataset("d")


def test_measures_are_made_if_need_be_and_their_run_is_kept(db):
    store(db, recording("We saw a whale."))
    drop_measures(db)
    dataset = db.create_dataset("d", columns="word_s", **WHOLE)
    assert of_words(dataset.examples(), "word_s") == [0.2] * 4
    with pytest.raises(EmphoraError, match="a dataset was made from"):
        drop_measures(db)


def test_each_format_holds_the_columns_and_its_card_names_them(annotated, tmp_path):
    dataset = annotated.create_dataset("d", columns="accent,label,no", **WHOLE)
    accents = ATTACHED["accent"] * 2
    for to in ("parquet", "jsonl", "csv", "conll", "lhotse", "textgrid"):
        dataset.export(tmp_path / to, to)
        assert "| accent | string | My own |" in (tmp_path / to / "README.md").read_text()
    for to in ("parquet", "jsonl"):
        assert of_words(read_export(tmp_path / to, "train"), "accent") == accents
    assert '- name: "no"\n    sequence: bool' in (tmp_path / "parquet/README.md").read_text()
    first = next(csv.DictReader((tmp_path / "csv/train.csv").read_text().splitlines()))
    assert (first["accent"], first["attached_label"], first["no"], first["label"]) == (
        "H* L",
        "x",
        "true",
        "0",
    )
    assert (tmp_path / "conll/train.conll").read_text().startswith("We\tH*_L\tx\t1\t0\n")
    custom = json.loads(gzip.decompress((tmp_path / "lhotse/supervisions_train.jsonl.gz").read_bytes()))[
        "custom"
    ]
    assert (custom["accent"], custom["confidence"]) == (accents, [0.9] * 6)
    [path] = (tmp_path / "textgrid").rglob("*.TextGrid")
    assert Grid(path).text("accent", 0.05) == "H* L"
    Grid(path).write("emphatic", 0.05, "1")
    assert len(annotated.corrections("Ann").import_textgrid(path).made) == 1


def test_annotate_takes_an_added_tier_and_not_the_columns_that_were_exported(annotated, emphora, tmp_path):
    annotated.create_dataset("d", columns="word_s,accent", **WHOLE).export(tmp_path, "textgrid")
    [path] = tmp_path.rglob("*.TextGrid")
    Grid(path).do("Insert point tier", 1, "tone").do("Insert point", 1, 0.5, "L*")
    before = set(annotated.sql("select * from words limit 1").columns)
    assert emphora("annotate", path).code == 0
    assert set(annotated.sql("select * from words limit 1").columns) - before == {"tone"}
