"""A Lhotse export names each recording where it is."""

import pytest
import soundfile
from made_up import recording, store
from tones import RATE, noise, with_audio

from corpus.errors import EmphoraError
from corpus.formats.exports.lhotse import named_recordings


@pytest.mark.parametrize("exported_before", [True, False])
def test_a_renamed_recording_is_named_by_its_new_path(db, tmp_path, exported_before):
    old, new = tmp_path / "one.wav", tmp_path / "renamed.wav"
    soundfile.write(old, noise(2, RATE), RATE)
    store(db, with_audio(recording("We saw a whale."), old))
    dataset = db.create_dataset("d", shares=(1, 0, 0))
    if exported_before:
        dataset.export(tmp_path / "before", "lhotse")
    old.rename(new)
    soundfile.write(old, noise(3, RATE), RATE)  # another recording takes its name
    db.relink(new)

    assert dataset.export(tmp_path / "after", "lhotse") == []
    assert list(named_recordings(tmp_path / "after").values()) == [str(new)]
    assert dataset.verify() and dataset.verify(tmp_path / "after")
    if exported_before:
        for stale in (dataset.verify, lambda folder: dataset.export(folder, "lhotse")):
            with pytest.raises(EmphoraError, match=r"is now .*renamed\.wav"):
                stale(tmp_path / "before")
    new.replace(old)
    assert dataset.verify()
