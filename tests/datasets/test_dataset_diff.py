"""`dataset diff` says what two versions differ in."""

import json

import pytest
from made_up import column, recording, store

TEXT = "We saw a whale. It was long. Nobody spoke of it. The sea was grey."
WHOLE = {"shares": (1, 0, 0)}


def counted(diff):
    return {name: count for name, count in diff.splits.dicts()[0].items() if count and name != "split"}


def listed(diff):
    return [(row["change"], row["text"]) for row in diff.sentences.dicts()]


@pytest.fixture
def first(db):
    store(db, recording(TEXT))
    return db.create_dataset("d", **WHOLE)


def test_the_same_content_does_not_differ(db, first, emphora):
    db.create_dataset("d")
    assert db.diff_datasets("d@1", "d@2").same
    done = emphora("dataset", "diff", "d@1", "d")
    assert done.code == 0 and "d@1 and d@2 do not differ" in done.err
    assert emphora("dataset", "diff", "d@1", "d@3").code == 1


def test_corrections_and_new_passages_are_told_apart(db, first, emphora):
    ids = column(db, "select sentence_id from sentences order by number")
    db.corrections("Ann").set_label(ids[0], 2, True)
    db.corrections("Ann").exclude(ids[1])
    db.corrections("Ann").move_boundary(ids[3], 15, "end", 2.999)
    store(db, recording("Then it rained.", name="two"))
    db.create_dataset("d")
    diff = db.diff_datasets("d@1", "d@2")
    changes = {text: set(change.split(", ")) - {"other"} for change, text in listed(diff)}
    assert changes["We saw a whale."] == {"labels"} and changes["The sea was grey."] == {"times"}
    assert changes["It was long."] == {"removed"} and changes["Then it rained."] == {"added"}
    assert counted(diff).items() >= {"added": 1, "removed": 1, "times": 1, "labels": 1}.items()
    rows = emphora("dataset", "diff", "d@1", "d@2", "--sentences", "--format", "json").rows
    assert rows == diff.sentences.dicts()


def test_an_edited_text_changes_only_the_edited_sentences(db, first):
    store(db, recording(TEXT.replace("whale", "whole").replace("Nobody", "Nobody,")))
    db.create_dataset("d")
    diff = db.diff_datasets("d@1", "d@2")
    assert listed(diff) == [("text", "We saw a whole."), ("text", "Nobody, spoke of it.")]
    assert counted(diff) == {"unchanged": 2, "changed": 2, "text": 2}


def test_selection_and_runs_are_named(db, first, emphora):
    db.label("strict", threshold=29)
    query = "select sentence_id from sentences where words > 3"
    db.create_dataset("d", query)
    diff = db.diff_datasets("d@1", "d@2")
    assert diff.settings == {"query": (None, query), "label runs": ("paper", "strict")}
    assert listed(diff) == [("removed", "It was long.")]
    assert "strict" in emphora("dataset", "diff", "d@1", "d@2").out
    [train, *_] = emphora("dataset", "diff", "d@1", "d@2", "--format", "json").rows
    assert train["removed"] == 1 and train["settings"]["label runs"] == ["paper", "strict"]


def test_labelled_files_are_compared_by_their_words(db, tmp_path):
    def freeze(name, *splits):
        paths = [tmp_path / f"{split}.jsonl" for split in ("train", "dev", "test")]
        for path, sentences in zip(paths, splits, strict=True):
            lines = (json.dumps({"tokens": [word, "x"], "labels": [label, 0]}) for word, label in sentences)
            path.write_text("\n".join(lines))
        db.create_dataset_from_files(name, paths)

    freeze("a", [("one", 0), ("two", 0), ("three", 0)], [("four", 1)], [("five", 1)])
    freeze("b", [("new", 0), ("one", 0), ("two", 1)], [("four", 1), ("three", 0)], [("five", 1)])
    diff = db.diff_datasets("a", "b")
    assert listed(diff) == [("added", "new x"), ("labels", "two x"), ("moved", "three x")]
    assert list(diff.settings) == ["files"]
