"""`emphora refine`, taught by people who put boundaries elsewhere in known ways."""

import random
import shutil

import numpy as np
import pytest

from corpus.formats.alignments.textgrid import format_textgrid
from corpus.ingest.demo import RECORDINGS
from corpus.text.ipa import to_ipa

FERRY, LIGHTHOUSE = "1-the-ferry", "2-the-lighthouse"
LATE_S = 0.02


@pytest.fixture
def book(db, tmp_path):
    folder = shutil.copytree(RECORDINGS, tmp_path / "book")
    db.ingest(folder, jobs=1)
    return folder


def intervals(db, passage, unit="word"):
    query = f"select start_s, end_s, {unit} from {unit}s where passage = %s and start_s >= 0 order by 1"
    return list(db.sql(query, [passage]))


def times(db, passage, unit="word"):
    return np.array([span for *span, _ in intervals(db, passage, unit)])


def write_grid(path, tiers, move=lambda time_s: time_s + LATE_S):
    path.parent.mkdir(exist_ok=True)
    moved = {name: [(move(a), move(b), label) for a, b, label in tier] for name, tier in tiers.items()}
    path.write_text(format_textgrid(moved), encoding="utf-8")
    return path.parent


def alignment_runs(db):
    return list(
        db.sql("select name, parent, current_passages from runs where kind = 'alignment' order by run_id")
    )


def assert_in_order(db):
    for passage in (FERRY, LIGHTHOUSE):
        phones, words = times(db, passage, "phone"), times(db, passage)
        assert (np.diff(phones.ravel()) >= 0).all() and (phones[:, 1] > phones[:, 0]).all()
        assert np.isin(words, phones).all()


def test_textgrids_teach_the_rest_once(db, book, emphora, tmp_path):
    unchanging = (
        "select passage, position, word, status, confidence, spoken, punctuation, syllables from words",
        "select passage, position, syllable, stress, ipa from syllables",
    )
    kept = [sorted(db.sql(query), key=str) for query in unchanging]
    before = {passage: times(db, passage) for passage in (FERRY, LIGHTHOUSE)}
    grids = write_grid(tmp_path / "hand" / f"{FERRY}.TextGrid", {"words": intervals(db, FERRY)})

    done = emphora("refine", "--from", grids, "--jobs", 1, "--format", "json")
    assert done.code == 0 and "2 re-timed" in done.err
    assert done.rows[-1]["before_ms"] == 20 and done.rows[-1]["after_ms"] < 5
    assert times(db, FERRY) == pytest.approx(before[FERRY] + LATE_S, abs=0.001)
    assert abs(times(db, LIGHTHOUSE) - before[LIGHTHOUSE] - LATE_S).mean() < 0.005
    assert_in_order(db)
    assert [sorted(db.sql(query), key=str) for query in unchanging] == kept
    unlabelled = "select count(*) from words where status = 'aligned' and prominence + rms_db is null"
    assert list(db.sql(unlabelled)) == [(0,)]
    assert db.run("refined")["parameters"]["refined"]["passages"] == 1

    runs = list(db.runs())
    again = db.refine(grids, jobs=1)
    assert (again.runs, again.retimed, again.skipped) == (["refined"], 0, 2)
    assert {each.fate for each in db.ingest(book, jobs=1).outcomes} == {"skipped"}
    assert "Give --from again" in db.refine().notes[0]
    # What refining itself gave, exported and left unedited, is no example.
    write_grid(grids / f"{LIGHTHOUSE}.TextGrid", {"words": intervals(db, LIGHTHOUSE)}, float)
    echoed = db.refine(grids, jobs=1)
    assert (echoed.gains, echoed.retimed) == (again.gains, 0) and "teach nothing" in echoed.notes[0]
    assert list(db.runs()) == runs
    db.drop_run("refined")
    assert (times(db, LIGHTHOUSE) == before[LIGHTHOUSE]).all()


@pytest.mark.slow
def test_a_later_recording_joins_the_same_run(db, tmp_path):
    db.ingest(RECORDINGS / f"{FERRY}.opus", jobs=1)
    phones = [(a, b, to_ipa(phone)) for a, b, phone in intervals(db, FERRY, "phone")]
    grids = write_grid(
        tmp_path / "hand" / f"{FERRY}.TextGrid", {"Phones": phones}, lambda time_s: time_s - 0.012
    )
    db.refine(grids, jobs=1)
    db.ingest(RECORDINGS, jobs=1)
    assert alignment_runs(db) == [("emphora", None, 1), ("refined", "emphora", 1)]
    before = times(db, LIGHTHOUSE, "phone")
    assert db.refine(grids, jobs=1).retimed == 1
    assert alignment_runs(db) == [("emphora", None, 0), ("refined", "emphora", 2)]
    assert np.median(times(db, LIGHTHOUSE, "phone") - before) == pytest.approx(-0.012, abs=0.002)
    assert_in_order(db)


@pytest.mark.slow
def test_corrections_teach_what_was_moved_and_what_was_left(db, book):
    assert "too few" in db.refine().notes[0]
    ends = """
        select sentence_id, position, end_s from words
        where passage = %s and status = 'aligned' and pause_after_s > 0.05
    """
    for sentence, position, end_s in db.sql(ends, [FERRY]):
        db.corrections().move_boundary(sentence, position, "end", end_s + 0.04)
    corrected, before = times(db, FERRY), times(db, LIGHTHOUSE)

    refined = db.refine(jobs=1)
    assert [each.boundaries for each in refined.gains if each.retimed] == ["before pause", "all"]
    assert (times(db, FERRY)[:-1] == corrected[:-1]).all()
    assert list(db.sql("select distinct state from corrections")) == [("applied",)]
    shifts, pauses = times(db, LIGHTHOUSE) - before, np.append(before[1:, 0] - before[:-1, 1] > 0.05, True)
    assert np.median(shifts[pauses, 1]) == pytest.approx(0.04, abs=0.005) and not shifts[:, 0].any()
    assert db.refine(jobs=1).skipped == 2


def test_examples_without_a_pattern_change_nothing(db, book, tmp_path):
    def jitter(time_s):
        return time_s + random.Random(time_s).uniform(-0.02, 0.02)

    refined = db.refine(
        write_grid(tmp_path / "hand" / f"{FERRY}.TextGrid", {"words": intervals(db, FERRY)}, jitter)
    )
    assert refined.ok and not refined.runs and "not re-timed" in refined.notes[-1]
    assert alignment_runs(db) == [("emphora", None, 2)]


@pytest.mark.slow
def test_each_file_that_cannot_be_used_is_named_with_its_cause(db, book, emphora, tmp_path):
    words = {"words": intervals(db, FERRY)}
    for name, tiers, move, cause in [
        ("3-the-storm", words, float, "there is no passage '3-the-storm'"),
        (FERRY, words, lambda time_s: time_s + 0.4, "0.40 s from where they are heard"),
        (FERRY, {"words": [(1, 2, "storm")]}, float, "its words are not those of"),
        (FERRY, {"phones": intervals(db, LIGHTHOUSE, "phone")}, float, "its phones do not fit"),
        (FERRY, {"tones": [(1, 2, "H*")]}, float, "has no words or phones"),
    ]:
        path = tmp_path / "hand" / f"{name}.TextGrid"
        done = emphora("refine", "--from", write_grid(path, tiers, move))
        assert done.code == 1 and str(path) in done.err and cause in done.err
        path.unlink()
    assert "holds no TextGrid" in emphora("refine", "--from", tmp_path / "hand").err

    grids = write_grid(tmp_path / "hand" / f"{FERRY}.TextGrid", words)
    (book / f"{LIGHTHOUSE}.opus").unlink()
    refined = db.refine(grids, jobs=1)
    assert refined.retimed == 1 and "has moved or been deleted" in refined.errors[0]


@pytest.mark.slow
def test_imported_words_are_refined_apart_and_importing_again_keeps_that(db, book, tmp_path):
    tiers = {passage: {"words": intervals(db, passage)} for passage in (FERRY, LIGHTHOUSE)}
    db.remove(db.sql("select book from books").dicts()[0]["book"])
    for passage, own in tiers.items():
        write_grid(book / f"{passage}.TextGrid", own, lambda time_s: time_s + 0.03)
    db.import_alignments(book, jobs=1)
    before = times(db, LIGHTHOUSE)
    assert (
        db.refine(write_grid(tmp_path / "hand" / f"{FERRY}.TextGrid", tiers[FERRY], float), jobs=1).retimed
        == 2
    )
    db.import_alignments(book, jobs=1)
    assert np.median(times(db, LIGHTHOUSE) - before) == pytest.approx(-0.03, abs=0.003)
    assert (np.diff(times(db, LIGHTHOUSE, "phone").reshape(-1, 2)) > 0).all()
