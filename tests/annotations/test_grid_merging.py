"""A TextGrid's edits are merged by their content with those of other files and other people."""

import shutil

import pytest
from in_praat import Grid
from made_up import column, recording, store

# The nth word lasts from 0.2 n to 0.2 (n + 1) seconds, and none is emphatic.
TEXT = "We saw a big whale today. It was very long."
WORDS = TEXT.replace(".", "").split()


@pytest.fixture
def me(db):
    store(db, recording(TEXT))
    return db.corrections("lab", run="paper")


@pytest.fixture
def grid(me, tmp_path):
    """Make a copy of one export, with some words marked."""
    exported = me.textgrid(1)
    return lambda name, *words: mark(Grid(tmp_path / f"{name}.TextGrid", exported), *words)


@pytest.fixture(params=["file", pytest.param("upload", marks=pytest.mark.slow)])
def take(request, me):
    return lambda grid: me.import_textgrid(
        grid.path, name=grid.path.name if request.param == "upload" else None
    )


def mark(grid, *words, label="1"):
    for word in words:
        grid.write("emphatic", 0.2 * WORDS.index(word) + 0.1, label)
    return grid


def marked(db):
    """The words that people marked. One that a moved boundary makes long can be emphatic too."""
    query = """
        select word from words join corrections using (sentence_id, position)
        where emphatic and kind = 'label' and state = 'applied' order by position
    """
    return column(db, query, run="paper")


def end_of(db, word):
    return round(column(db, f"select end_s from words where word = '{word}'")[0], 6)


def outcome(imported):
    return len(imported.made), len(imported.undone), imported.conflicts


def test_two_peoples_files_of_one_name_both_stand(db, grid, take):
    first, second = grid("ann/b", "saw", "big"), grid("bo/b", "big", "whale")
    assert [outcome(take(each)) for each in (first, second)] == [(2, 0, 0), (1, 0, 0)]
    assert [outcome(take(each)) for each in (first, second, first)] == [(0, 0, 0)] * 3
    assert outcome(take(grid("cy/b"))) == (0, 0, 0)
    assert marked(db) == ["saw", "big", "whale"]


@pytest.mark.parametrize("names", [("ann/b", "bo/b", "cy/b"), ("ann", "bo", "cy")])
def test_no_file_of_a_command_undoes_another(db, me, grid, tmp_path, names):
    grid(names[0], "saw", "big")
    me.import_textgrids(tmp_path)
    grid(names[1], "big"), grid(names[2], "whale")
    assert list(map(outcome, me.import_textgrids(tmp_path))) == [(0, 0, 0), (0, 0, 0), (1, 0, 0)]
    assert list(map(outcome, me.import_textgrids(tmp_path))) == [(0, 0, 0)] * 3
    assert marked(db) == ["saw", "big", "whale"]


def test_an_edit_stays_until_everyone_who_made_it_sets_it_back(db, me, grid):
    first, second = grid("ann/b", "saw", "big"), grid("bo/b", "big")
    me.import_textgrid(first.path), me.import_textgrid(second.path)
    done = me.import_textgrid(mark(first, "big", label="0").path)
    assert marked(db) == ["saw", "big"] and "another file" in done.notes[0]
    me.import_textgrid(mark(second, "big", label="0").path)
    assert marked(db) == ["saw"]


@pytest.mark.parametrize("words", [["saw"], ["saw", "big"]])
@pytest.mark.parametrize("imported_first", [False, True])
def test_a_copy_adds_nothing_and_takes_back_what_is_set_back_in_it(
    db, grid, take, tmp_path, words, imported_first
):
    original = grid("b", *words)
    take(original)
    copy = Grid(shutil.copy(original.path, tmp_path / "final.TextGrid"))
    if imported_first:
        assert outcome(take(copy)) == (0, 0, 0)
    assert outcome(take(mark(copy, "saw", label="0"))) == (0, 1, 0)
    assert outcome(take(original)) == (0, 0, 1)
    assert marked(db) == words[1:]


def test_an_untouched_export_undoes_nothing(db, grid, take):
    take(grid("b", "saw"))
    done = take(grid("fresh"))
    assert marked(db) == ["saw"] and "`emphora corrections undo 1`" in done.notes[0]


def test_work_goes_on_in_one_file(db, grid, take):
    file = grid("b", "We", "saw", "a", "big").drag("words", 1.0, 1.05)
    take(file)
    assert outcome(take(mark(file, "very").drag("words", 1.05, 1.1))) == (2, 1, 0)
    assert outcome(take(mark(file, "saw", label="0"))) == (0, 1, 0)
    assert (marked(db), end_of(db, "whale")) == (["We", "a", "big", "very"], 1.1)


def test_an_edit_that_was_set_back_can_be_made_again(db, me, grid):
    file = grid("b")
    for label, expected in [("1", ["saw"]), ("0", []), ("1", ["saw"])]:
        assert not me.import_textgrid(mark(file, "saw", label=label).path).conflicts
        assert marked(db) == expected


def test_a_colleagues_later_corrections_stand(db, grid, take):
    bo = db.corrections("Bo")
    file = grid("b", "saw", "big", "very").drag("words", 1.0, 1.05)
    bo.move_boundary(1, 6, "start", 0.9), bo.set_label(1, 2, False), bo.set_label(1, 4, True)
    done = take(file)
    assert outcome(done) == (1, 0, 2)
    assert done.notes[:2] == [
        "marking 'saw' (word 2) emphatic was not taken: Bo has since marked it plain (correction 2)",
        "moving the end of 'whale' (word 5) to 1.050 s was not taken: "
        "Bo has since set a boundary there at 0.900 s (correction 1)",
    ]
    assert (marked(db), end_of(db, "whale")) == (["big", "very"], 0.9)


def test_a_boundary_with_no_room_beside_a_later_one_is_a_conflict(db, grid, take):
    file = grid("b", "We").drag("words", 0.8, 0.95)
    db.corrections("Bo").move_boundary(1, 5, "end", 0.9)
    assert outcome(take(file)) == (1, 0, 1) and end_of(db, "big") == 0.8


def test_two_files_that_disagree_conflict_until_one_overrules(db, grid, emphora, tmp_path):
    grid("ann/b").drag("words", 1.0, 1.05)
    second = grid("bo/b").drag("words", 1.0, 0.95)
    done = emphora("corrections", "import", tmp_path, "--format", "json")
    assert [(row["corrections"], row["conflicts"]) for row in done.rows] == [(1, 0), (0, 1)]
    assert end_of(db, "whale") == 1.05 and "--overrule" in done.err
    assert emphora("corrections", "import", second.path, "--overrule").code == 0
    assert end_of(db, "whale") == 0.95


@pytest.mark.parametrize("exported_by", ["dataset", "corrections"])
def test_what_was_undone_is_not_redone(db, me, take, tmp_path, exported_by):
    me.undo(me.set_label(1, 4, True))  # before the export, so the file's author knew
    if exported_by == "dataset":
        db.create_dataset("sea", shares=(1, 0, 0), run="paper").export(tmp_path, "textgrid")
    else:
        me.export(1, tmp_path)
    file = mark(Grid(next(tmp_path.rglob("*.TextGrid"))), "saw", "big").write("sentences", 1.5, "")
    made = take(file).made
    db.corrections("Bo").undo([made[0], made[2]])
    done = take(file)
    assert outcome(done) == (0, 0, 2) and "Bo undid it" in done.notes[0]
    assert marked(db) == ["big"] and not column(db, "select 1 from sentences where excluded")


def test_a_file_imported_before_imports_were_recorded_is_still_known(db, me, grid):
    file = grid("b", "saw", "big")
    me.import_textgrid(file.path)
    db.connection.execute("delete from store.grid_import")
    assert outcome(me.import_textgrid(mark(file, "saw", label="0").path)) == (0, 1, 0)
    assert marked(db) == ["big"]


@pytest.mark.parametrize(
    ("first", "then"), [("saw", ""), ("saw big", ""), ("saw", "very"), ("saw big", "big very")]
)
def test_a_moved_file_takes_back_what_is_set_back_in_it(db, me, grid, tmp_path, first, then):
    grid("cy/b", *first.split())
    me.import_textgrids(tmp_path / "cy")
    file = Grid((tmp_path / "cy").rename(tmp_path / "cy-done") / "b.TextGrid")
    mark(mark(file, *first.split(), label="0"), *then.split())
    me.import_textgrids(tmp_path / "cy-done")
    assert marked(db) == then.split()


def test_files_that_move_together_are_not_confused(db, me, grid, tmp_path):
    grid("work/ann/b", "saw", "big"), grid("work/bo/b", "saw")
    me.import_textgrids(tmp_path / "work")
    done = (tmp_path / "work").rename(tmp_path / "done")
    mark(Grid(done / "ann/b.TextGrid"), "big", label="0")
    assert list(map(outcome, me.import_textgrids(done))) == [(0, 1, 0), (0, 0, 0)]
    assert marked(db) == ["saw"]


def test_other_work_does_not_undo_a_file_that_was_deleted(db, me, grid):
    first = grid("ann/b", "saw", "big")
    me.import_textgrid(first.path)
    first.path.unlink()
    assert outcome(me.import_textgrid(grid("fresh/b").path)) == (0, 0, 0)
    assert outcome(me.import_textgrid(grid("bo/b", "whale").path)) == (1, 0, 0)
    assert marked(db) == ["saw", "big", "whale"]
