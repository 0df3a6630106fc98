"""Exported tables, mended texts and stray cells never change values that nobody meant to change."""

import csv

import pytest
from made_up import column, recording, store

HEAD = "passage,position,k\n"
ABC = HEAD + "one,1,a\none,2,b\none,3,c\n"


@pytest.fixture
def attach(db, tmp_path):
    store(db, recording("You like John."))

    def attach(text, author="Ann", name="k.csv"):
        (tmp_path / name).write_text(text)
        return db.annotate(tmp_path / name, author=author)

    return attach


def shown(db, name="k"):
    return column(db, f"select {name} from words order by position")


def values_of(db, author):
    return column(db, f"select value from annotations where author = '{author}' order by name, position")


def edit(path, **columns):
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file))
    for name, cells in columns.items():
        for row, cell in zip(rows, cells, strict=True):
            row[name] = row[name] if cell is None else cell
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def test_an_export_gives_only_its_new_columns_and_edited_cells(db, attach, tmp_path):
    attach("passage,position,k,n,f\none,1,=a,0.123456789,true\none,2,b,2,false\none,3,c,,\n")
    db.export_table("words", path := tmp_path / "r.csv")
    edit(path, mine="xyz")
    attach(HEAD + "one,1,=a\none,2,FIXED\none,3,c\n")
    result = db.annotate(path, author="Cy")
    assert (shown(db), values_of(db, "Cy")) == (["=a", "FIXED", "c"], ["x", "y", "z"])
    assert any("7 cell(s) that repeat" in note for note in result.notes)
    for mine in "xyw", "xyz", "xyz":
        edit(path, k=[None, None, "edited"], mine=mine)
        db.annotate(path, author="Cy")
        assert (shown(db), values_of(db, "Cy")) == (["=a", "FIXED", "edited"], ["edited", *mine])
    attach(HEAD + "one,2,FIXED\n", "Di", "own.csv")
    assert values_of(db, "Di") == ["FIXED"]


def test_an_edit_to_a_value_that_was_never_shown_counts(db, attach, tmp_path):
    for author, value in ("Ann", "a"), ("Bo", "a"), ("Di", "z"):
        attach(f"{HEAD}one,1,{value}\n", author)
    db.export_table("words", path := tmp_path / "r.csv")
    edit(path, k=["z", None, None])
    db.annotate(path, author="Cy")
    assert values_of(db, "Cy") == ["z"]


@pytest.mark.parametrize(
    ("name", "rows", "expected"),
    [
        ("k.csv", "one,1,a\none,2,b\none,3,\n", [None, "a", "b", None]),
        ("k.csv", "one,2,b\none,3,c\n", [None, None, "b", "c"]),
        ("k.csv", "one,1,x\none,2,y\none,3,z\n", [None, "x", "y", "z"]),
        ("copy.csv", "one,1,a\none,2,b\none,3,z\n", [None, "a", "b", "z"]),
    ],
)
def test_an_edited_table_still_counts_the_words_of_the_old_text(db, attach, name, rows, expected):
    attach(ABC)
    store(db, recording("Oh you like John."))
    assert attach(HEAD + rows, name=name).ok
    assert shown(db) == expected


def test_a_renumbered_table_needs_its_words(db, attach):
    store(db, recording("No.", name="two"))
    attach(ABC)
    store(db, recording("Oh you like John."))
    result = attach(HEAD + "one,2,a\none,3,b\none,4,z\ntwo,1,\n")
    assert ["add a `word` column" in row["cause"] for row in result.unmatched.dicts()] == [True] * 3
    assert values_of(db, "Ann") == ["a", "b", "c"]
    attach("passage,position,word,k\none,2,you,a\none,3,like,b\none,4,John,z\n")
    assert column(db, "select k from words where passage = 'one' order by position") == [None, "a", "b", "z"]


@pytest.mark.parametrize(
    ("first", "second", "expected"), [("1", "2.0", [1, 2]), ("true", "FALSE", [True, False])]
)
def test_a_stray_cell_does_not_change_the_type_of_a_shared_column(db, attach, first, second, expected):
    attach(f"{HEAD}one,1,{first}\n")
    result = attach(f"{HEAD}one,1,?\none,2,{second}\n", "Bo")
    assert [row["where"] for row in result.unmatched.dicts()] == ["line 2"]
    assert shown(db) == [*expected, None]
    attach(f"{HEAD}one,2,?\n", "Bo")
    assert shown(db) == [*expected, None]
    db.drop_annotations(["k"], author="Bo")
    attach(f"{HEAD}one,1,?\n")
    assert shown(db) == ["?", None, None]
