"""Exports of really aligned speech, opened by the programs that they are for."""

import csv
import json
import shutil
import subprocess
import sys

import pytest
import soundfile

import corpus
from corpus.datasets.export import FORMATS
from corpus.datasets.manifest import read_export
from corpus.errors import EmphoraError
from corpus.formats.exports.lhotse import named_recordings
from corpus.ingest.demo import RECORDINGS


@pytest.fixture(scope="module")
def frozen(new_database, tmp_path_factory):
    folder = shutil.copytree(RECORDINGS, tmp_path_factory.mktemp("speech") / "book")
    text = folder / "1-the-ferry.txt"
    text.write_text("=" + text.read_text())
    with new_database() as url:
        with corpus.open(url) as db:
            assert db.ingest(folder, title="=A1|<b>", license="CC0").ok
            db.create_dataset("story")
            db.create_dataset("whole", of="passages")
        yield url, folder


@pytest.fixture
def db(frozen, new_database, monkeypatch):
    with new_database(frozen[0]) as url, corpus.open(url) as opened:
        monkeypatch.setenv("EMPHORA_DB", url)
        yield opened


@pytest.fixture
def story(db):
    return db.dataset("story")


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("to", ["parquet", "jsonl"])
@pytest.mark.parametrize("name", ["story", "whole"])
def test_hugging_face_opens_the_folder(db, tmp_path, monkeypatch, name, to):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    import datasets

    dataset = db.dataset(name)
    dataset.export(tmp_path / "out", to)
    loaded = datasets.load_dataset(str(tmp_path / "out"), cache_dir=tmp_path / "cache")
    for ours, theirs in {"train": "train", "dev": "validation", "test": "test"}.items():
        examples = list(dataset.examples(ours))
        assert list(loaded.get(theirs, [])) == examples == list(read_export(tmp_path / "out", ours))


def test_lhotse_validates_the_manifests_and_loads_the_audio(story, tmp_path):
    import lhotse

    story.export(tmp_path, "lhotse")
    recordings, supervisions, cuts = (
        lhotse.load_manifest(tmp_path / f"{kind}_train.jsonl.gz")
        for kind in ("recordings", "supervisions", "cuts")
    )
    lhotse.validate_recordings_and_supervisions(recordings, supervisions, read_data=True)
    lhotse.validate(cuts, read_data=True)
    for cut, example in zip(cuts, story.examples("train"), strict=True):
        [supervision] = cut.supervisions
        assert (supervision.text, cut.start) == (example["text"], example["start_s"])
        assert len(supervision.alignment["word"]) == len(supervision.emphatic) == sum(example["is_word"])
        assert sum(supervision.emphatic) == sum(example["labels"])


def test_praat_reads_the_textgrids(db, tmp_path):
    from parselmouth import praat, read

    db.dataset("whole").export(tmp_path, "textgrid")
    grid = read(str(next(tmp_path.glob("*/1-the-ferry_*.TextGrid"))))
    names = [praat.call(grid, "Get tier name", tier) for tier in range(1, 6)]
    assert names == ["sentences", "words", "emphatic", "prominence", "phones"]
    query = "select (start_s + end_s) / 2, word, emphatic::int::text, prominence from words"
    for middle, *labels in db.sql(f"{query} where passage = '1-the-ferry' and status = 'aligned'"):
        intervals = [(tier, praat.call(grid, "Get interval at time", tier, middle)) for tier in (2, 3, 4)]
        word, emphatic, score = (praat.call(grid, "Get label of interval", *each) for each in intervals)
        assert [word, emphatic, float(score)] == labels


def test_clips_have_spoken_forms_and_emphasis_marks(story, tmp_path):
    story.export(tmp_path, "ljspeech")
    lines = [line.split("|") for line in (tmp_path / "metadata.csv").read_text().splitlines()]
    for (name, _, spoken), example in zip(lines, story.examples(), strict=True):
        length = soundfile.info(tmp_path / f"wavs/{name}.wav").duration
        assert length == pytest.approx(example["end_s"] - example["start_s"], abs=0.001)
        assert spoken.count("*") == 2 * sum(example["labels"])
    plain = (tmp_path / "metadata_plain.csv").read_text()
    assert "twelve steps in the tower, and" in plain and "*" not in plain
    assert "|'=The ferry" in plain and "|=" not in plain


def test_users_text_stays_text(story, tmp_path):
    story.export(tmp_path, "csv")
    rows = list(csv.DictReader((tmp_path / "train.csv").read_text().splitlines()))
    assert len(rows) == sum(len(example["tokens"]) for example in story.examples("train"))
    assert {row["book"] for row in rows} == {"'=A1|<b>"}
    card = (tmp_path / "README.md").read_text()
    assert r"| =A1\|\<b\> |" in card and "CC0" in card and story.hash in card


@pytest.mark.parametrize("to", ["conll", "jsonl"])
def test_an_export_can_be_taken_in_again(db, story, tmp_path, to):
    story.export(tmp_path, to)
    again = db.create_dataset_from_files("again", [tmp_path / f"{s}.{to}" for s in ("train", "dev", "test")])
    fields = ["split", "tokens", "labels"]
    assert again.to_arrow().select(fields) == story.to_arrow().select(fields)


def test_the_same_bytes_whatever_happened_since(db, story, frozen, tmp_path):
    for to in FORMATS:
        story.export(tmp_path / "before" / to, to)
    folder = frozen[1]
    moved = folder.rename(tmp_path / "moved")
    try:
        with pytest.raises(EmphoraError, match="is missing"):
            story.export(tmp_path / "lost/clips", "ljspeech")
        assert sorted(path.name for path in tmp_path.iterdir()) == ["before", "moved"]

        shutil.copytree(RECORDINGS, folder)
        shutil.copy(folder / "1-the-ferry.opus", folder / "2-the-lighthouse.opus")
        with pytest.raises(EmphoraError, match="is not the recording"):
            story.export(tmp_path / "swapped", "ljspeech")

        db.ingest(moved, title="=A1|<b>", genre="fable", license="other")
        db.ingest(folder / "1-the-ferry.opus", title="=A1|<b>")
        db.label(name="other", scope="passage")
        db.create_dataset("story")
        for to in FORMATS:
            notes = db.dataset("story@1").export(tmp_path / "after" / to, to)
            assert all("a WAV file beside them" in note for note in notes)
        for to in set(FORMATS) - {"lhotse", "synthesis"}:
            assert contents(tmp_path / "before" / to) == contents(tmp_path / "after" / to)
        before, after = (contents(tmp_path / each / "synthesis") for each in ("before", "after"))
        naming_the_folder = {path.name.split("_")[0] for path in before if before[path] != after[path]}
        assert naming_the_folder == {"cuts", "recordings", "manifest.json"}
        # Lhotse's manifests differ in nothing but the paths, which lead to the recordings.
        named = named_recordings(tmp_path / "after/lhotse").values()
        assert set(named) == {str(folder / "1-the-ferry.opus"), str(moved / "2-the-lighthouse.opus")}
        assert len(db.dataset("story@1").verify()) == 1 + len(FORMATS)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        moved.rename(folder)


def test_verify_finds_what_was_changed(db, emphora, tmp_path):
    out = tmp_path / "out"
    assert emphora("dataset", "export", "story", out, "--to", "conll").code == 0
    assert emphora("dataset", "verify", out).code == emphora("dataset", "verify", "story", out).code == 0
    assert "not of whole@1" in emphora("dataset", "verify", "whole", out).err

    manifest = json.loads((out / "manifest.json").read_text())
    (out / "dev.conll").write_text("edited\t1\n")
    (out / "test.conll").unlink()
    changed = emphora("dataset", "verify", out)
    assert changed.code == 1 and "test.conll is missing, dev.conll has changed" in changed.err

    (out / "dev.conll").unlink()
    del manifest["files"]["dev.conll"], manifest["files"]["test.conll"]
    (out / "manifest.json").write_text(json.dumps(manifest))
    assert "other bytes" in emphora("dataset", "verify", "story", out).err


def test_an_export_overwrites_nothing(db, emphora, tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    assert emphora("dataset", "export", "story", tmp_path).code == 1
    assert emphora("dataset", "export", "story", tmp_path / "new", "--to", "xlsx").code == 2
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_an_export_is_read_without_a_database_library(story, tmp_path):
    story.export(tmp_path)
    script = (
        "import sys; sys.modules['psycopg'] = sys.modules['sqlalchemy'] = None;"
        "from corpus.datasets.manifest import read_export;"
        "print(len(list(read_export(sys.argv[1], 'train'))))"
    )
    count = subprocess.check_output([sys.executable, "-c", script, tmp_path])
    assert int(count) == len(story.to_arrow("train"))
