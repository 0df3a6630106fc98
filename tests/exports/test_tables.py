"""The flat tables hold what the views show."""

import csv
import json
from dataclasses import replace

import pyarrow.csv
import pyarrow.parquet
import pytest
from made_up import BOOK, column, recording, store

import corpus
from corpus.db.catalogue import Column, add_columns
from corpus.db.connection import writing
from corpus.db.layers import list_blocks, write_values
from corpus.errors import EmphoraError
from corpus.exports import tables

TEXT = "We saw an extra whale, _not_ a 1984 boat. Nobody spoke of it. It was grey."
PHONES = {0: "W IY1", 3: "EH1 K S T R AH0", 4: "W EY L", 7: "", 9: "N OW1 B AA2 D IY0", 10: "S"}
ATTACHED = [
    ("accent", "word", "text", ["=H*", None, 'say "L*", then\nstop', "é"]),
    ("heard", "word", "flag", [True, False, None]),
    ("count", "word", "number", [1e12, None, 0.123456789]),
    ("mood", "sentence", "text", ["glad", None]),
    ("f1", "phone", "number", [500, None, 700.5]),
    ("weight", "syllable", "number", [1, 2, 3]),
]
ORDER = 'order by book collate "C", passage collate "C"'


@pytest.fixture(scope="module")
def filled(new_database):
    """Every kind of row: unspoken, doubtful, corrected, excluded, without phones, and in a second block."""
    with new_database() as url:
        with corpus.open(url) as db:
            statuses = {1: "doubtful", 2: "unspoken", 13: "unspoken", 14: "unspoken", 15: "unspoken"}
            store(db, recording(TEXT, [0.1, 0.3, 0.2, 0.9], name="b", statuses=statuses, phones=PHONES))
            store(db, recording(f"{TEXT} " * 40, [0.4, 0.1] * 300, name="a", statuses={600: "unspoken"}))
            store(db, recording("Not said.", name="c", statuses={0: "unspoken", 1: "unspoken"}))
            store(db, recording("Last one in.", name="z", book=replace(BOOK, title="=A1", reader=None)))
            db.label("scored", method="prominence")
            first, second, _ = column(db, "select sentence_id from sentences where passage = 'b' order by 1")
            db.corrections("Ann").move_boundary(first, 4, "end", 0.75)
            db.corrections("Ann").set_label(first, 1, True)
            db.corrections("Ann").exclude(second)
            alignments = column(db, "select id from store.alignment")
            with writing(db.connection):
                for name, unit, kind, values in ATTACHED:
                    [added] = add_columns(
                        db.connection, [Column(name, "mine", unit, kind, "Mine", attached=True)]
                    )
                    blocks = list_blocks(db.connection, alignments, unit)
                    cycled = [values[n % len(values)] for n in range(sum(block.size for block in blocks))]
                    write_values(db.connection, blocks, {added: cycled})
        yield url


@pytest.fixture
def db(filled, new_database, monkeypatch):
    with new_database(filled) as url, corpus.open(url) as opened:
        monkeypatch.setenv("EMPHORA_DB", url)
        yield opened


@pytest.fixture
def exported(db, tmp_path):
    def export(table, **options):
        count = db.export_table(table, path := tmp_path / f"{table}.parquet", overwrite=True, **options)
        rows = pyarrow.parquet.read_table(path).to_pylist()
        assert count == len(rows)
        return rows

    return export


@pytest.mark.parametrize(("run", "batch"), [(None, 1), (None, 10_000), ("paper", 10_000)])
def test_words_and_sentences_equal_their_views(db, exported, monkeypatch, run, batch):
    for view, place in (("words", "position"), ("sentences", "number")):
        monkeypatch.setitem(tables._BATCH_WORDS, view, batch)
        shown = db.sql(f"select * from {view} {ORDER}, {place}", run=run)
        found = exported(view, run=run)
        assert found == shown.dicts() and list(found[0]) == list(shown.columns)
        assert any(row["corrected"] for row in found) and any(row["mood"] for row in found)


def test_words_without_labels_equal_the_view(db, exported):
    for name in column(db, "select name from runs where kind = 'label'"):
        db.drop_run(name, force=True)
    assert exported("words") == db.sql(f"select * from words {ORDER}, position").dicts()


@pytest.mark.parametrize(("view", "number"), [("syllables", "syllable"), ("phones", "phone_number")])
def test_segments_equal_their_view_and_have_their_words_columns(db, exported, view, number):
    shown = db.sql(f"select * from {view} {ORDER}, position, {number}")
    words = {(row["passage_id"], row["position"]): row for row in exported("words")}
    found = exported(view)
    assert [{name: row[name] for name in shown.columns} for row in found] == shown.dicts()
    for row in found:
        word = words[row["passage_id"], row["position"]]
        assert word == {name: row.get(f"word_{name}", row[name]) for name in word}


def test_phones_know_their_syllables(exported):
    extra = [row for row in exported("phones") if (row["passage"], row["position"]) == ("b", 4)]
    assert [(row["phone_number"], row["syllable"], row["stress"], row["is_vowel"]) for row in extra] == [
        (1, 1, 1, True), (2, 1, 1, False),
        (3, 2, 0, False), (4, 2, 0, False), (5, 2, 0, False), (6, 2, 0, True),
    ]  # fmt: skip


def test_syllables_come_from_the_phones_and_what_is_unknown_is_null(db, exported):
    found = exported("syllables")

    def of(position, *names):
        rows = (row for row in found if (row["passage"], row["position"]) == ("b", position))
        return [tuple(row[name] for name in names) for row in rows]

    assert of(4, "syllable", "phones", "vowel", "stress") == [
        (1, "EH1 K", "EH1", 1),
        (2, "S T R AH0", "AH0", 0),
    ]
    assert sum(of(4, "start_s", "end_s"), ()) == pytest.approx([0.4, 0.4 + 0.35 / 3, 0.4 + 0.35 / 3, 0.75])
    assert of(5, "phones", "stress") == [("W EY L", 1)]
    [(start_s, end_s)] = set(of(8, "word_start_s", "word_end_s"))
    without_phones = of(8, "phones", "start_s", "end_s")
    assert (without_phones[0], without_phones[-1]) == ((None, start_s, None), (None, None, end_s))
    assert of(1, "weight") + of(2, "weight") + of(4, "weight") == [(1,), (2,), (3,), (1,)]
    assert len(found) == column(db, "select sum(syllables) from words")[0]


def test_a_corpus_without_phones_has_an_empty_table_of_them(new_database, tmp_path):
    with new_database() as url, corpus.open(url) as db:
        with pytest.raises(EmphoraError, match="no passages"):
            db.export_table("words", tmp_path / "words.csv")
        store(db, recording("No phones.", phones={0: "", 1: ""}))
        assert db.export_table("phones", tmp_path / "phones.csv") == 0
        assert db.export_table("syllables", tmp_path / "syllables.csv") == 2
    assert "is_vowel" in (tmp_path / "phones.csv").read_text()


def test_csv_has_the_same_values_and_guards_formulas(db, exported, emphora, tmp_path):
    done = emphora("export", "words", tmp_path / "words.csv")
    assert (done.code, done.out) == (0, "")
    words = exported("words")
    typed = pyarrow.csv.ConvertOptions(
        column_types=pyarrow.parquet.read_schema(tmp_path / "words.parquet"),
        strings_can_be_null=True,
        quoted_strings_can_be_null=False,
    )
    parsing = pyarrow.csv.ParseOptions(newlines_in_values=True)
    found = pyarrow.csv.read_csv(tmp_path / "words.csv", None, parsing, typed).to_pylist()
    guarded = {"=A1": "'=A1", "=H*": "'=H*"}
    assert found == [{name: guarded.get(value, value) for name, value in row.items()} for row in words]
    db.export_table("sentences", tmp_path / "sentences.csv")
    with (tmp_path / "sentences.csv").open(newline="") as file:
        assert json.loads(next(csv.DictReader(file))["tokens"]) == ["Last", "one", "in", "."]


def test_a_file_is_replaced_only_when_asked_and_only_whole(db, emphora, tmp_path, monkeypatch):
    (path := tmp_path / "words.csv").write_text("mine")
    refused = emphora("export", "words", path)
    assert refused.code == 1 and "--overwrite" in refused.err
    assert emphora("export", "words", tmp_path / "words.xlsx").code == 2
    assert emphora("export", "words", path, "--overwrite", "--run", "none").code == 1

    def interrupt(done, total):
        raise KeyboardInterrupt

    monkeypatch.setitem(tables._BATCH_WORDS, "words", 1)
    with pytest.raises(KeyboardInterrupt):
        db.export_table("words", path, overwrite=True, progress=interrupt)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "mine"
    assert emphora("export", "words", path, "--overwrite").code == 0 and path.read_text().startswith('"book"')
