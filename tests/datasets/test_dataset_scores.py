"""Exports give the score behind each label, word for word."""

import csv
import gzip
import json
from dataclasses import replace

import pytest
from made_up import column, recording, store

from corpus.datasets.manifest import read_export

TEXT = "The queen-mother came in 1984, and stayed."
SPOKEN = {1: "queen mother", 4: "nineteen eighty four"}


@pytest.fixture
def scored(db):
    made = recording(TEXT, [0.1, 1.6, 0.2, 0.1, 0.9, 0.1, 0.5])
    words = [word._replace(spoken=SPOKEN.get(n, word.spoken)) for n, word in enumerate(made.alignment.words)]
    store(db, replace(made, alignment=replace(made.alignment, words=words)))
    db.label(method="paper")
    db.label(method="prominence", cutoff=1.2, name="scored")
    return db.create_dataset("d", shares=(1, 0, 0))


@pytest.mark.parametrize("to", ["parquet", "jsonl", "csv"])
def test_examples_carry_the_prominence_behind_their_labels(db, scored, tmp_path, to):
    scored.export(tmp_path, to)
    if to == "csv":
        rows = csv.DictReader((tmp_path / "train.csv").read_text().splitlines())
        scores = [float(row["prominence"]) for row in rows if row["prominence"]]
    else:
        [example] = read_export(tmp_path, "train")
        assert [score is not None for score in example["prominence"]] == example["is_word"]
        assert [int((score or 0) >= 1.2) for score in example["prominence"]] == example["labels"]
        scores = [score for score in example["prominence"] if score is not None]
    assert scores == column(db, "select prominence from words order by position")
    assert "its `prominence` is at least 1.2" in (tmp_path / "README.md").read_text()


def test_the_card_of_the_papers_labels_names_that_rule(db, scored, tmp_path):
    paper = db.create_dataset("p", of="passages", run="paper", shares=(1, 0, 0))
    paper.export(tmp_path)
    card = (tmp_path / "README.md").read_text()
    assert "prominence" not in paper.fields and "`prominence`" not in card and "Chen and Pan" in card


def test_lhotse_has_a_label_for_each_word_of_the_normalized_text(db, scored, tmp_path):
    scored.export(tmp_path, "lhotse")
    supervision = json.loads(gzip.decompress((tmp_path / "supervisions_train.jsonl.gz").read_bytes()))
    custom = supervision["custom"]
    printed = [supervision["alignment"]["word"][n][0] for n in custom["word_index"]]
    lists = (custom[name] for name in ("emphatic", "levels", "prominence"))
    found = list(zip(custom["normalized_text"].split(), printed, *lists, strict=True))
    query = """
        select unnest(string_to_array(spoken, ' ')), word, emphatic::int, level, prominence
        from (select * from words order by position) as ordered
    """
    assert found == db.sql(query).rows and len(found) == 10
    assert found[1][:3] == ("queen", "queen-mother", 1) and found[2][:3] == ("mother", "queen-mother", 1)
