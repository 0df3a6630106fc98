"""`export textgrid` mirrors the user's files, and overwrites none."""

from dataclasses import replace

import pytest
import soundfile
from in_praat import Grid
from made_up import BOOK, column, recording, store
from tones import RATE, encode, noise, with_audio

from corpus.db.passage_files import PassageFiles
from corpus.exports.textgrids import mirrored

TEXT = "We saw a whale. It was long."
FILES = ["ann/day 1/take.wav", "ann/day 2/take.wav", "bo/Émile v1.2.mp3"]


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


@pytest.fixture
def speech(db, tmp_path):
    for number, name in enumerate(FILES):
        (path := tmp_path / "speech" / name).parent.mkdir(parents=True)
        samples = noise(2, RATE) / (number + 1)
        if path.suffix == ".mp3":
            encode(path, samples, RATE, "libmp3lame")
        else:
            soundfile.write(path, samples, RATE)
        book = replace(BOOK, title=path.parent.name)
        store(db, with_audio(recording(TEXT, name=path.stem, book=book, statuses={5: "doubtful"}), path))
    return tmp_path / "speech"


def test_every_passage_has_its_own_name_and_folder_and_all_its_sentences(speech, emphora, tmp_path):
    done = emphora("export", "textgrid", tmp_path / "out")
    assert (done.code, done.out) == (0, "") and "3 TextGrid(s)" in done.err
    assert files_in(tmp_path / "out") == [
        "ann/day 1/take.TextGrid",
        "ann/day 2/take.TextGrid",
        "bo/Émile v1.2.TextGrid",
        "bo/Émile v1.2.wav",
    ]
    for path in (tmp_path / "out").rglob("*.TextGrid"):
        assert [Grid(path).text("sentences", at) for at in (0.1, 1.1)] == ["We saw a whale.", "It was long."]
    assert emphora("export", "textgrid", tmp_path / "out").code == 0


def test_an_edit_comes_back_and_is_not_overwritten(db, speech, emphora, tmp_path):
    db.export_textgrids(tmp_path / "out")
    edited = tmp_path / "out/ann/day 2/take.TextGrid"
    Grid(edited).write("emphatic", 0.3, "1")
    saved = edited.read_bytes()
    again = emphora("export", "textgrid", tmp_path / "out")
    assert again.code == 1 and str(edited) in again.err and edited.read_bytes() == saved
    assert emphora("corrections", "import", tmp_path / "out").code == 0
    assert db.sql("select book, word, emphatic from words where corrected").rows == [("day 2", "saw", True)]


def test_an_added_tier_comes_back_to_its_own_passage(db, speech, emphora, tmp_path):
    db.export_textgrids(tmp_path / "out")
    grid = Grid(tmp_path / "out/ann/day 2/take.TextGrid")
    grid.do("Insert point tier", 1, "tone").do("Insert point", 1, 0.3, "H*")
    assert emphora("annotate", tmp_path / "out").code == 0
    assert db.sql("select book, word from words where tone = 'H*'").rows == [("day 2", "saw")]


def test_the_folder_of_the_recordings_keeps_its_files_and_gets_no_second_recording(db, speech):
    (mine := speech / "ann/day 1/take.TextGrid").write_text("mine")
    exported = db.export_textgrids(speech)
    assert exported.textgrids == [speech / "ann/day 2/take.TextGrid"] and len(exported.errors) == 2
    assert mine.read_text() == "mine"
    assert files_in(speech) == sorted([*FILES, "ann/day 1/take.TextGrid", "ann/day 2/take.TextGrid"])


def test_a_run_can_be_chosen_and_a_lost_recording_still_has_its_grid(db, speech, tmp_path):
    db.label("all", method="prominence", cutoff=0.0001)
    (speech / FILES[2]).unlink()
    exported = db.export_textgrids(tmp_path / "out", run="paper")
    assert exported.ok and len(exported.textgrids) == 3 and "no WAV file" in exported.notes[0]
    assert "level" in Grid(exported.textgrids[0]).tiers()
    assert column(db, "select distinct label_run from passages") == ["all"]


@pytest.mark.parametrize(
    ("passages", "expected"),
    [
        ([("B", "old", "/x/new.wav", None)], ["new"]),
        ([("B", "a", "/x/a.wav", None), ("B", "A", "/x/A.mp3", None), ("B", "a-2", "/x/a-2.wav", None)],
         ["a", "A-3", "a-2"]),
        ([("B", "a", "/x/.cache/a.wav", None), ("C", "b", "/x/y/b.wav", None)], ["cache/a", "y/b"]),
        ([("B", "one", None, "/x/all.ctm"), ("B", "..", None, "/x/all.ctm")], ["one", "_"]),
        ([("B/..", "CD1/a", None, None), ("C", "a", None, None)], ["B-../a", "C/a"]),
    ],
)  # fmt: skip
def test_each_passage_has_a_visible_path_of_its_own(passages, expected):
    assert list(map(str, mirrored([PassageFiles(1, *each, True) for each in passages]))) == expected
