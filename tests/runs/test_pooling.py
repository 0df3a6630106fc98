"""A speaker's clips share their baselines, and a person can set a speaker's pitch range."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile
from made_up import BOOK, column, recording, store

from corpus.prosody import pooling
from corpus.prosody.features import NAMES
from corpus.records.revisions import revision
from corpus.runs.tracks import measured_tracks
from corpus.support.hashing import digest

TEXT = "We saw one great whale."
VALUES = f"select passage, prominence, {', '.join(NAMES)} from words order by passage, position"
HEIGHTS = "select avg(f0_mean_st) from words group by passage order by passage"


@pytest.fixture
def clip(tmp_path):
    """`clip(name, hertz, seconds)` is five words of that length, on one pitch."""

    def make(name, hertz, seconds=0.2, reader="Ann"):
        phase = 2 * np.pi * hertz * np.arange(round(5 * seconds * 16000)) / 16000
        soundfile.write(
            audio := tmp_path / f"{name}.wav", sum(np.sin(n * phase) / n for n in (1, 2, 3)) / 4, 16000
        )
        made = recording(TEXT, [seconds] * 5, name=name, audio=audio, book=replace(BOOK, reader=reader))
        return replace(made, passage=replace(made.passage, revision=revision(digest(audio), b"")))

    return make


def test_clips_are_measured_against_their_speaker_and_nobody_else(db, clip):
    store(db, clip("a", 100), clip("b", 150, 0.4), clip("c", 220, reader="Bob"))
    assert column(db, HEIGHTS) == pytest.approx([0, 7.02, 0], abs=0.1)
    short, long, _ = column(db, "select word_stretch from words where position = 2 order by passage")
    assert long - short == pytest.approx(1, abs=0.001)
    found = dict(
        measured_tracks(db.connection, column(db, "select alignment_id from store.passage order by name"))
    )
    assert sorted(round(each[""].baseline_hz) for each in found.values()) == [100, 100, 220]


@pytest.mark.parametrize("pooled_s", [600, 2.2])
def test_the_order_of_arrival_changes_nothing_and_leaves_no_run_behind(db, clip, monkeypatch, pooled_s):
    monkeypatch.setattr(pooling, "POOLED_S", pooled_s)
    clips = [clip("a", 100), clip("b", 150, 0.4), clip("c", 120, 0.3)]
    store(db, *clips, labels=None)
    together = list(db.sql(VALUES))
    db.remove(BOOK.title)
    store(db, clips[2], labels=None)
    alone = list(db.sql(VALUES))
    db.label("low", cutoff=0.1)
    db.use_run("prominence")
    store(db, clips[1], labels=None)
    store(db, clips[0], labels=None)
    assert list(db.sql(VALUES)) == together
    assert list(db.sql(VALUES, run="prominence")) == together
    assert list(db.sql(VALUES, run="low")) == together[-5:] != alone
    assert sorted(column(db, "select name from runs")) == [
        "first",
        "low",
        "measures-first",
        "paper",
        "prominence",
    ]
    db.label(method="prominence")
    assert list(db.sql(VALUES)) == together
    db.remove(BOOK.title, passage="a")
    db.remove(BOOK.title, passage="b")
    assert list(db.sql(VALUES)) == alone


def test_what_a_dataset_was_made_from_stays_when_the_pool_grows(db, clip, caplog):
    store(db, clip("a", 150), labels=None)
    alone = list(db.sql(VALUES))
    db.create_dataset("kept")
    store(db, clip("b", 120), labels=None)
    store(db, clip("c", 100), labels=None)
    assert list(db.sql(VALUES, run="prominence"))[:5] == alone
    assert column(db, "select label_run from passages order by passage") == [
        "prominence-2",
        *["prominence"] * 2,
    ]
    assert "as the run measures-first-2" in caplog.text
    shown = list(db.sql(VALUES))
    db.use_run("paper")
    db.use_run("prominence")
    assert list(db.sql(VALUES)) == shown
    assert list(db.sql(VALUES, run=db.label())) == shown
    assert column(db, HEIGHTS) == pytest.approx([7.02, 3.16, 0], abs=0.1)


def test_a_run_made_after_a_dataset_was_outgrown_takes_in_later_passages(db, clip):
    store(db, clip("a", 150), labels=None)
    db.create_dataset("kept")
    store(db, clip("b", 120), labels=None)
    db.label("low", cutoff=0.1)
    store(db, clip("c", 100), clip("d", 200, reader="Bob"), labels=None)
    assert column(db, "select label_run from passages") == ["low"] * 4
    assert column(db, "select name from runs where name like 'low%'") == ["low"]
    assert list(db.sql(VALUES, run="low")) == list(db.sql(VALUES))


@pytest.mark.parametrize("pooled_s", [600, 11])
def test_a_low_voice_and_a_high_one_in_one_folder_are_not_pooled(db, clip, monkeypatch, caplog, pooled_s):
    monkeypatch.setattr(pooling, "POOLED_S", pooled_s)
    pitches = [100, 200, 106, 212, 112, 224, 119, 238, 126, 252]
    store(db, *(clip(f"{n}", hertz, 0.3, None) for n, hertz in enumerate(pitches)), labels=None)
    assert column(db, HEIGHTS) == pytest.approx([0, 0, 1, 1, 2, 2, 3, 3, 4, 4], abs=0.1)
    assert "a low voice and a high one" in caplog.text
    found = measured_tracks(db.connection, column(db, "select alignment_id from store.passage"))
    assert sorted(round(each[""].baseline_hz) for _, each in found) == [100] * 5 + [200] * 5


@pytest.mark.parametrize(
    ("reader", "pitches"),
    [
        ("Ann", [120, 124, 128, 200, 206, 212]),
        (None, [120, 130, 140, 150, 162, 175, 190, 205]),
        (None, [180, 185, 190, 280, 290, 300]),
    ],
)
def test_one_speakers_high_trials_stay_high(db, clip, reader, pitches):
    store(db, *(clip(f"{n}", hertz, 0.3, reader) for n, hertz in enumerate(pitches)), labels=None)
    assert column(db, HEIGHTS) == pytest.approx(12 * np.log2(np.divide(pitches, pitches[0])), abs=0.1)


def test_a_moved_boundary_is_measured_against_the_pool_even_when_that_grows(db, clip):
    store(db, clip("a", 150), clip("b", 120), labels=None)
    [sentence] = column(db, "select sentence_id from sentences where passage = 'a'")
    db.corrections().move_boundary(sentence, 2, "end", 0.45)
    moved = "select word_s, f0_mean_st from words where passage = 'a' and position = 2"
    assert list(db.sql(moved)) == [pytest.approx((0.25, 3.86), abs=0.1)]
    store(db, clip("c", 100), labels=None)
    assert list(db.sql(moved)) == [pytest.approx((0.25, 7.02), abs=0.1)]


def test_a_clip_whose_audio_is_lost_keeps_its_pitch_when_its_pool_grows(db, clip, tmp_path):
    store(db, clip("a", 150), clip("b", 120), labels=None)
    (tmp_path / "a.wav").unlink()
    store(db, clip("c", 100), labels=None)
    assert column(db, HEIGHTS) == pytest.approx([3.86, 3.16, 0], abs=0.1)
    assert column(db, "select count(prominence) from words") == [15]


def test_a_set_range_holds_for_later_passages_until_it_is_lifted(db, clip, emphora):
    pitches = "select round(avg(f0_hz)) from words group by passage order by passage"
    store(db, clip("a", 240), clip("b", 242, reader="Bob"), labels=None)
    assert emphora("measure", "--pitch-range", "90-200", "--speaker", "Ann").code == 0
    assert column(db, pitches) == [120, 242]
    store(db, clip("c", 260), labels=None)
    assert column(db, pitches) == [120, 242, 130]
    assert list(db.sql("select pitch_floor_hz from speakers order by speaker")) == [(90,), (None,)]
    db.measure(pitch_range="auto")
    assert column(db, pitches) == [240, 242, 260]
    assert column(db, "select count(prominence) from words") == [15]


@pytest.mark.parametrize(
    ("options", "code", "says"),
    [
        ("--pitch-range 300-100", 2, "within 50-800 Hz"),
        ("--pitch-range nan-300", 2, "within 50-800 Hz"),
        ("--pitch-range low", 2, "such as 60-300"),
        ("--speaker Ann", 2, "give both"),
        ("--pitch-range 60-300 --speaker Nobody", 1, "no speaker 'Nobody'"),
    ],
)
def test_a_range_that_cannot_be_is_refused(db, emphora, options, code, says):
    result = emphora("measure", *options.split())
    assert (result.code, says in result.err) == (code, True)
