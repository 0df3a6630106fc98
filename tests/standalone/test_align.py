"""`emphora align` and `emphora.align`, which need no database."""

import csv
import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from praatio import textgrid

import emphora as api
from corpus.formats.texts import read_document
from corpus.ingest.demo import RECORDINGS

FIRST = "The ferry left at seven, and Mrs. Alder was the only passenger on deck."
SECOND = "She had crossed this water every spring for thirty years, but she had never seen it so still."


@pytest.fixture(scope="module")
def ferry():
    samples, rate = soundfile.read(RECORDINGS / "1-the-ferry.opus", dtype="int16")
    return samples[: int(11.05 * rate)], rate


@pytest.fixture
def corpus(tmp_path, ferry):
    """A corpus as the Montreal Forced Aligner wants it."""
    samples, rate = ferry
    cut = int(5.1 * rate)
    for name, part, text in (("ann/1", samples[:cut], FIRST), ("bob/1", samples[cut:], SECOND)):
        (path := tmp_path / "in" / f"{name}.wav").parent.mkdir(parents=True)
        soundfile.write(path, part, rate)
        path.with_suffix(".lab").write_text(text)
    return tmp_path / "in"


def visible(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("[!.]*") if path.is_file())


def fates(outcome):
    return {"/".join(row["file"].split("/")[-2:]): row["status"] for row in outcome.rows}


def test_the_results_mirror_the_folders_and_every_input_is_accounted_for(emphora, corpus, tmp_path):
    shutil.copy(corpus / "ann/1.wav", corpus / "ann/no text.wav")
    (corpus / "bob/2.wav").write_text("not audio")
    (corpus / "bob/2.lab").write_text("Hello.")
    (corpus / "bob/photo.jpg").write_text("")
    done = emphora("align", corpus, tmp_path / "out", "--format", "json", "--jobs", 1)
    assert done.code == 1 and fates(done) == {
        "ann/1.wav": "written",
        "ann/no text.wav": "unpaired",
        "bob/1.wav": "written",
        "bob/2.wav": "failed",
        "bob/photo.jpg": "ignored",
    }
    assert visible(tmp_path / "out") == ["ann/1.TextGrid", "bob/1.TextGrid"]
    grid = textgrid.openTextgrid(tmp_path / "out/ann/1.TextGrid", includeEmptyIntervals=False)
    assert grid.tierNames[:4] == ("words", "phones", "status", "emphatic")
    assert [each.label for each in grid.getTier("words").entries][:5] == "The ferry left at seven".split()
    assert grid.maxTimestamp == pytest.approx(5.1)


def test_the_values_are_those_that_ingest_stores(db, corpus, tmp_path):
    (corpus / "ann/1.lab").write_text(f"{FIRST} Nobody ever said these few words aloud.")
    for name in ("1-the-ferry.opus", "1-the-ferry.txt"):
        shutil.copy(RECORDINGS / name, corpus / "bob")
    assert api.align_files(corpus, tmp_path / "out", to="json", jobs=1).ok and db.ingest(corpus, jobs=1).ok
    columns = "word start_s end_s status confidence prominence emphatic speaker position punctuation".split()
    for book, passage in (("ann", "1"), ("bob", "1"), ("bob", "1-the-ferry")):
        words = json.loads((tmp_path / "out" / book / f"{passage}.json").read_text())["words"]
        query = f"select {', '.join(columns)} from words where (book, passage) = (%s, %s) order by position"
        assert [tuple(map(word.get, columns)) for word in words] == list(db.sql(query, [book, passage]))


def test_no_database_library_is_imported(corpus, tmp_path):
    program = (
        "import atexit, sys, emphora\n"
        "atexit.register(lambda: print({'psycopg', 'sqlalchemy', 'alembic', 'torch'} & set(sys.modules)))\n"
        "emphora.align(sys.argv[2], 'The ferry left at seven')\n"
        "emphora.main()"
    )
    command = [sys.executable, "-c", program, "align", corpus / "ann/1.wav", tmp_path / "one.csv"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout.endswith("set()\n")
    with (tmp_path / "one.csv").open() as file:
        assert [row["word"] for row in csv.DictReader(file)][:2] == ["The", "ferry"]


def test_its_own_files_are_replaced_but_never_an_edited_one(emphora, corpus):
    out = corpus / "aligned"
    assert emphora("align", corpus, out, "--jobs", 1).code == 0
    edited = (out / "bob/1.TextGrid").read_text().replace("spring", "Spring")
    (out / "bob/1.TextGrid").write_text(edited)
    (corpus / "ann/1.lab").write_text(FIRST.replace("ferry", "fairy"))
    done = emphora("align", corpus, out, "--format", "json", "--jobs", 1)
    assert fates(done) == {"ann/1.wav": "written", "bob/1.wav": "failed"} and "was edited" in done.err
    assert "fairy" in (out / "ann/1.TextGrid").read_text()
    assert (out / "bob/1.TextGrid").read_text() == edited


def test_a_failure_names_the_earlier_result_that_is_still_there(emphora, corpus, tmp_path):
    assert emphora("align", corpus / "ann", tmp_path / "out").code == 0
    (corpus / "ann/1.lab").write_text(SECOND)
    assert "1.TextGrid is an earlier result" in emphora("align", corpus / "ann", tmp_path / "out").err


@pytest.mark.parametrize(("source", "out"), [("ann/1.wav", "one.eaf"), ("ann", "all.csv")])
def test_no_folder_is_made_under_the_name_of_a_file(emphora, corpus, tmp_path, source, out):
    done = emphora("align", corpus / source, tmp_path / out)
    assert done.code == 2 and "name a folder" in done.err and not (tmp_path / out).exists()


def test_an_input_is_never_replaced(emphora, corpus):
    assert emphora("align", corpus / "ann", corpus / "ann", "--to", "srt").code == 0
    (corpus / "ann/1.lab").unlink()
    before = (corpus / "ann/1.srt").read_bytes()
    done = emphora("align", corpus / "ann", corpus / "ann", "--to", "srt")
    assert done.code == 1 and "is one of the inputs" in done.err
    assert (corpus / "ann/1.srt").read_bytes() == before


def test_recordings_of_one_stem_each_get_a_file(corpus, tmp_path, ferry):
    soundfile.write(corpus / "ann/1.flac", *ferry)
    assert api.align_files(corpus / "ann", tmp_path / "out", jobs=1).ok
    assert visible(tmp_path / "out") == ["1.flac.TextGrid", "1.wav.TextGrid"]


def test_each_speaker_has_tiers_and_subtitles_read_back(tmp_path, ferry):
    soundfile.write(tmp_path / "talk.wav", *ferry)
    (tmp_path / "talk.txt").write_text(f"Ann: {FIRST}\nBob: {SECOND}\nAnn: Oh.\nBob: Yes.\n")
    for name in ("talk.TextGrid", "talk.srt", "talk.vtt"):
        assert api.align_files(tmp_path / "talk.wav", tmp_path / "out" / name).ok
    grid = textgrid.openTextgrid(tmp_path / "out/talk.TextGrid", includeEmptyIntervals=False)
    assert grid.tierNames[:4] == ("Ann - words", "Ann - phones", "Bob - words", "Bob - phones")
    sentences = read_document(tmp_path / "out/talk.vtt").sentences
    assert [(each.speaker, len(each.words)) for each in sentences] == [("Ann", 14), ("Bob", 18)]
    assert re.findall(r"--> .*\n(.*)", (tmp_path / "out/talk.srt").read_text()) == [
        f"Ann: {FIRST}",
        "Bob: She had crossed this water every spring for thirty years,",
        "but she had never seen it so still.",
    ]


def test_an_array_gives_what_its_file_gives(corpus):
    from_file = api.align(corpus / "ann/1.wav", FIRST)
    assert from_file[1].word == "ferry" and from_file[1].phones[0].symbol == "F"
    assert from_file[1].prominence > from_file[0].prominence
    samples, rate = soundfile.read(corpus / "ann/1.wav")
    whole = (samples * 32768).astype(np.int16)
    assert api.align(samples, FIRST, rate) == api.align((whole, rate), corpus / "ann/1.lab") == from_file
    assert api.align(np.stack([samples, samples]), FIRST, sample_rate=rate) == from_file


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.zeros(16000), "Hello."), "its sample_rate"),
        ((np.zeros(16000), "Hello.", 16), "such as 16000"),
        ((np.zeros((9, 9, 9)), "Hello.", 16000), "one dimension for time"),
        ((np.zeros(16000), "Hello.", 16000), "^the audio: the recording is silent"),
        ((np.zeros(16000), " ", 16000), "^the text holds no words"),
        (("missing.wav", "Hello."), "missing.wav: No such file"),
    ],
)
def test_a_wrong_call_says_why(arguments, message):
    with pytest.raises(api.EmphoraError, match=message):
        api.align(*arguments)


def test_import_takes_back_a_textgrid_with_its_doubts(db, corpus, tmp_path):
    assert api.align_files(corpus / "ann", tmp_path / "out").ok
    grid = tmp_path / "out/1.TextGrid"
    grid.write_text(grid.read_text().replace('"aligned"', '"doubtful"', 1))
    assert db.import_alignments(grid, jobs=1).ok
    query = "select word, status from words order by position limit 2"
    assert list(db.sql(query)) == [("The", "doubtful"), ("ferry", "aligned")]
