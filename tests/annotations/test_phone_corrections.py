"""Boundaries between phones, writes that say what they saw, and undoing and redoing."""

import random
from contextlib import suppress

import pytest
from annotations.test_follow import sung
from annotations.test_placing import placed
from made_up import column, recording, store

from corpus import EmphoraError
from corpus.annotations.corrections.placing import carry_over
from corpus.db.connection import writing
from corpus.formats.alignments.textgrid import parse_textgrid

TEXT, SECONDS, VERY = "We saw very little whale.", [0.2, 0.2, 0.4, 0.2, 0.2], (1, 3)


def made(phones="V EH R IY", seconds=SECONDS):
    return recording(TEXT, seconds, phones={1: "S AO", 2: phones})


@pytest.fixture
def ann(db, tmp_path):
    store(db, sung(made(), tmp_path / "one.wav"))
    return db.corrections("Ann")


def ends(db, view="phones", run=None):
    return pytest.approx(column(db, f"select end_s from {view} where position = 3 order by 1", run=run))


def states(db, run=None):
    return column(db, "select state from corrections order by correction_id", run=run)


def test_a_moved_phone_shows_everywhere_until_it_is_undone(db, ann):
    db.measure(formants=True)
    views = [f"select * from {view} order by start_s" for view in ("phones", "syllables", "words")]
    before = [db.sql(view).dicts() for view in views]
    [edge_s] = column(db, "select end_s from syllables where position = 3 and syllable = 1")
    number = round((edge_s - 0.4) / 0.1)
    ids = [ann.move_boundary(*VERY, "end", edge_s - 0.04, phone=number)]
    assert ends(db, "syllables") == [edge_s - 0.04, 0.8]
    ann.undo(ids)
    ids = [ann.move_boundary(*VERY, "start", 0.76, phone=4)]
    assert ends(db) == [0.5, 0.6, 0.76, 0.8]
    query = "select start_s, end_s, last_vowel_s, corrected from words where position = 3"
    assert list(db.sql(query)) == [(0.4, 0.8, 0.04, True)]
    assert db.search("[phones([duration_s < 0.05])]").rows().dicts()[0]["match"] == "very"
    [last_vowel] = db.sql("select * from phones where position = 3 and phone_number = 4").dicts()
    assert last_vowel["f1_hz"] not in [each["f1_hz"] for each in before[0]]
    [row] = ann.rows().dicts()
    assert (row["phone_number"], row["phones"], row["was"], row["value"]) == (3, "R IY", "0.7", "0.76")
    [tier] = [each for each in parse_textgrid(ann.textgrid(1), "").tiers if each.name == "phones"]
    assert [start for start, _, text in tier.intervals if text == "IY"] == [0.76]
    ann.undo(ids)
    assert [db.sql(view).dicts() for view in views] == before


def test_a_set_phone_stays_while_its_word_stretches(db, ann):
    ann.move_boundary(*VERY, "end", 0.62, phone=2)
    ann.move_boundary(*VERY, "start", 0.29)
    assert ends(db) == [0.44, 0.62, 0.7, 0.8]
    with pytest.raises(EmphoraError, match="no time for R IY in 'very'"):
        ann.move_boundary(*VERY, "end", 0.6)
    with pytest.raises(EmphoraError, match=r"must lie between 0\.440 and 0\.700 s"):
        ann.move_boundary(*VERY, "end", 0.75, phone=2)
    with pytest.raises(EmphoraError, match="no phone 5"):
        ann.move_boundary(*VERY, "end", 0.75, phone=5)
    ann.move_boundary(*VERY, "end", 0.85, phone=4)  # the word's own end
    assert column(db, "select start_s from words where position = 4") == [0.85]


def test_a_moved_phone_carries_over_to_runs_with_the_same_phones(db, ann, tmp_path):
    ann.move_boundary(*VERY, "end", 0.69, phone=2)
    for run, phones in (("longer", "F V EH1 R IY"), ("other", "V AA R IY")):
        store(db, sung(made(phones), tmp_path / "one.wav"), aligner=run)
    assert ends(db, run="longer") == [0.48, 0.56, 0.69, 0.72, 0.8]
    assert (states(db, "longer"), states(db, "other")) == (["applied"], ["unplaced"])
    assert ends(db, run="other") == [0.5, 0.6, 0.7, 0.8]


def test_a_version_keeps_the_phones_that_it_was_frozen_with(db, ann):
    versions = []
    for time_s in (0.55, 0.65):
        ann.move_boundary(*VERY, "end", time_s, phone=2)
        versions.append(db.create_dataset("all", shares=(1, 0, 0)))
    phones = [next(each.parts(phones=True)).phones[0] for each in versions]
    assert [each.end_s for version in phones for each in version if each.symbol == "EH"] == [0.55, 0.65]


def test_placing_phones_one_at_a_time_equals_placing_them_all(db):
    chance = random.Random(0)
    store(db, made())
    store(db, made(seconds=[0.15, 0.3, 0.3, 0.25, 0.2]), aligner="second")
    alignments, editor = [row[0] for row in db.connection.execute("table store.alignment")], db.corrections()
    query = "select sentence_id, position, phone_number, end_s from phones where position < 4 order by 2, 3"
    for _ in range(25):
        *word, number, end_s = chance.choice(list(db.sql(query)))
        with suppress(EmphoraError):
            if chance.random() < 0.25:
                editor.undo(chance.randint(1, len(states(db)) + 1))
            else:
                editor.move_boundary(*word, "end", end_s + chance.uniform(-0.08, 0.08), phone=number)
        found = placed(db)
        with writing(db.connection):
            carry_over(db.connection, alignments)
        assert placed(db) == found
    assert len(found[0]) > 10 and min(column(db, "select duration_s from phones", run="first")) > 0


def test_a_write_is_refused_if_what_it_saw_has_changed(db, ann):
    ann.move_boundary(*VERY, "end", 0.85, seen=0.8)
    ann.set_label(1, 1, True, seen=False)
    with pytest.raises(EmphoraError, match=r"the start of 'little' has moved from 0\.800 to 0\.850 s"):
        ann.move_boundary(1, 4, "start", 0.81, seen=0.8)
    with pytest.raises(EmphoraError, match="the end of V in 'very' has moved"):
        ann.move_boundary(*VERY, "end", 0.51, phone=1, seen=0.5)
    with pytest.raises(EmphoraError, match="'We' has become emphatic"):
        ann.set_label(1, 1, True, seen=False)
    assert states(db) == ["applied"] * 2


def test_undoing_never_switches_off_another_correction(db, ann):
    first = ann.move_boundary(*VERY, "end", 0.95)
    second = db.corrections("Bo").move_boundary(1, 2, "end", 0.85)
    with pytest.raises(EmphoraError, match=rf"Bo also moved a boundary of 'saw' \(correction {second}\)"):
        ann.undo(first)
    assert states(db) == ["applied"] * 2
    ann.undo([first, second])


def test_redoing_and_including(db, ann, emphora):
    ids = [ann.set_label(1, 1, True), ann.move_boundary(*VERY, "end", 0.85), ann.exclude(1)]
    assert emphora("corrections", "move", "1", "3", "end", "0.55", "--phone", "1").code == 0
    shown = db.sql("select * from words order by position").dicts(), ends(db)
    assert ann.include(1) == ids[2:]
    ann.undo([*ids[:2], 4])
    assert emphora("corrections", "redo", "1", "2", "3", "4").code == 0
    assert db.sql("select * from words order by position").dicts() == shown[0]
    assert column(db, "select end_s from phones where position = 3 order by 1") == shown[1]
    for number, fault in (
        (2, "has moved from 0.800 to 0.850 s"),
        (5, "is not undone"),
        (99, "does not exist"),
    ):
        with pytest.raises(EmphoraError, match=fault):
            ann.redo(number)
