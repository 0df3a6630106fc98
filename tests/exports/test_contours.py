from dataclasses import replace

import numpy as np
import pytest
import soundfile
from made_up import recording, store
from scipy import stats
from tones import RATE, pitch_of, tones

from corpus.prosody.sampling import mean_contour, sample_contour
from corpus.records.passages import Book
from corpus.records.revisions import revision
from corpus.support.hashing import digest

TEXT, SECONDS = "We saw very little whale.", [0.2, 0.4, 0.3, 0.5, 0.3]


@pytest.fixture
def sung(db, tmp_path):
    """Two readers, whose words are each a level tone, and a passage without audio."""
    for gain, reader in ((1, "Ann"), (0.5, "Bo")):
        audio = tmp_path / f"{reader}.wav"
        soundfile.write(audio, gain * tones(np.cumsum([0, *SECONDS])), RATE)
        made = recording(TEXT, SECONDS, name=reader, book=Book("Sea", reader), audio=audio)
        store(db, replace(made, passage=replace(made.passage, revision=revision(digest(audio), b"text"))))
    store(db, recording(TEXT, name="mute"))
    return db


def test_each_point_has_its_pitch_and_the_columns_of_its_word(sung, emphora):
    ended = emphora("contours", '"saw" "very"', "--points", 4, "--speaker", "Ann", "--format", "json")
    assert [row["word"] for row in ended.rows] == ["saw", "saw", "very", "very"]
    assert [row["time_s"] for row in ended.rows] == pytest.approx(0.2 + 0.7 * np.array([1, 3, 5, 7]) / 8)
    assert [row["pitch_hz"] for row in ended.rows][::3] == pytest.approx([pitch_of(1), pitch_of(2)], rel=0.01)
    assert ended.rows[0]["pitch_st"] == pytest.approx(ended.rows[0]["f0_mean_st"], abs=0.1)
    assert ended.rows[0]["energy_db"] == pytest.approx(0, abs=1)

    [hit] = sung.search('"saw" "very"', passage="Ann").rows().dicts()
    assert {row["hit_id"] for row in ended.rows} == {hit["hit_id"]}
    assert hit["word_starts_s"] + hit["word_ends_s"] == pytest.approx([0.2, 0.6, 0.6, 0.9])


def test_points_follow_each_word_and_its_corrected_boundaries(sung):
    [(sentence,)] = sung.sql("select sentence_id from sentences where passage = 'Bo'")
    sung.corrections("Cy").move_boundary(sentence, 2, "start", 0.3)
    contours = sung.contours('"saw" "very"', points=2, per_word=True)
    assert contours.without_audio == 1
    times = contours.to_arrow()["time_s"].to_pylist()
    assert times == pytest.approx([0.3, 0.5, 0.675, 0.825, 0.375, 0.525, 0.675, 0.825])


def test_a_figure_shows_each_group_and_keeps_its_names_as_text(sung, emphora, tmp_path):
    (table := tmp_path / "trials.csv").write_text("passage,price\nAnn,$5 or $\\x\nBo,_free\n")
    sung.annotate(table)
    figure = tmp_path / "figure.svg"
    assert emphora("contours", '"saw"', "--by", "price", "--plot", figure).code == 0
    assert "$5 or $\\x (n = 1)" in figure.read_text() and "_free (n = 1)" in figure.read_text()
    ended = emphora("contours", '"saw"', "--by", "prise", "--plot", figure)
    assert ended.code == 2 and "did you mean price?" in ended.err
    assert emphora("contours", '"nothing"', "--format", "json").rows == []


def test_a_recording_that_has_changed_gives_no_contour(sung, emphora, tmp_path):
    soundfile.write(tmp_path / "Bo.wav", tones([0, 1.7]), RATE)
    ended = emphora("contours", '"saw"', "--format", "csv")
    assert (ended.code, ended.out) == (1, "") and "Bo.wav" in ended.err


def test_unvoiced_frames_are_filled_in_from_the_hit_alone():
    f0_hz = np.array([400, np.nan, 100, np.nan, 200, np.nan, 400])
    pitch, voiced, _ = sample_contour(f0_hz, np.zeros(7), 0.01, 0.06, np.arange(1.5, 6) / 100)
    assert pitch == pytest.approx([100, 100, 100 * 2**0.5, 200, 200])
    assert voiced.tolist() == [False, True, False, True, False]


def test_the_interval_is_over_speakers_however_many_hits_each_has():
    contours = np.array([[1.0], [3.0], [2.0], [6.0], [10.0], [np.nan]])
    mean, margin = mean_contour(contours, ["a", "a", "a", "b", "c", "c"])
    low, high = stats.ttest_1samp([2, 6, 10], 0).confidence_interval()
    assert (mean - margin, mean + margin) == (pytest.approx(low), pytest.approx(high))
