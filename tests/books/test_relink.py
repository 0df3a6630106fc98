import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from made_up import column, recording, store

from corpus.records.revisions import revision
from corpus.support.hashing import digest


@pytest.fixture
def old(db, tmp_path):
    """The folder of two passages' recordings."""
    (tmp_path / "old").mkdir()
    for level, name in enumerate(["one", "two"]):
        soundfile.write(audio := tmp_path / f"old/{name}.wav", np.full(8000, level / 10), 8000)
        made = recording(f"Passage {name}.", name=name, audio=audio)
        store(db, replace(made, passage=replace(made.passage, revision=revision(digest(audio), b""))))
    return tmp_path / "old"


def audio(db):
    return column(db, "select audio from passages order by passage")


def test_recordings_are_found_by_content_whatever_their_names(db, old, emphora, tmp_path):
    dataset = db.create_dataset("clips", shares=(1, 0, 0))
    new = old.rename(tmp_path / "new")
    (new / "one.wav").rename(new / "spare.WAV")
    (new / "two.wav").rename(new / "one.wav")
    done = emphora("relink", tmp_path, "--format", "json")
    assert (done.code, [row["status"] for row in done.rows]) == (0, ["relinked"] * 2)
    assert audio(db) == [str(new / "spare.WAV"), str(new / "one.wav")]
    dataset.export(tmp_path / "clips", "ljspeech")
    assert len(list(tmp_path.glob("clips/wavs/*.wav"))) == 2


def test_a_recording_in_its_place_is_not_traded_for_a_copy(db, old, emphora, tmp_path):
    before = audio(db)
    done = emphora("relink", shutil.copytree(old, tmp_path / "copy"))
    assert (done.code, done.err.strip(), audio(db)) == (0, "Every recording is in its place.", before)


def test_what_is_not_found_is_reported(db, old, emphora, tmp_path):
    before = audio(db)
    (old / "one.wav").unlink()
    soundfile.write(old / "two.wav", np.ones(8000), 8000)
    done = emphora("relink", old, "--format", "json")
    assert (done.code, [row["status"] for row in done.rows], audio(db)) == (1, ["missing", "changed"], before)
    assert "no such file" in emphora("relink", tmp_path / "absent").err
