"""Learning a language. English that is read by its spelling stands in for one that nothing knows."""

import json
import shutil
from pathlib import Path

import pytest
from made_up import column

import corpus
from corpus import database
from corpus.align.model_file import read_model
from corpus.books.pairing import Pair
from corpus.ingest import learning
from corpus.ingest.aligning import Task
from corpus.ingest.demo import RECORDINGS
from corpus.standalone.folders import align_files

FERRY, LIGHTHOUSE = "1-the-ferry", "2-the-lighthouse"
RUNS = "select parameters from runs where kind = 'alignment' order by run_id"
TIMES = "select start_s from words order by passage, position"


@pytest.fixture
def book(tmp_path):
    folder = Path(shutil.copytree(RECORDINGS, tmp_path / "book"))
    (folder / "book.toml").write_text('language = "qaa"\n')
    return folder


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    """The folder that `align` writes for the two recordings."""
    out = tmp_path_factory.mktemp("learnt")
    assert align_files(RECORDINGS, out, to="json", language="qaa", jobs=2).ok
    return out


@pytest.fixture
def no_learning(monkeypatch):
    def forbid():
        monkeypatch.setattr(
            learning, "_samples", lambda courses, *_: {} if not courses else pytest.fail("learnt")
        )

    return forbid


def words_in(folder):
    return [word for file in sorted(folder.glob("*.json")) for word in json.loads(file.read_bytes())["words"]]


def aligned_share(words):
    return sum(word["status"] == "aligned" for word in words) / len(words)


def test_a_learnt_model_gives_the_same_times_from_its_file(learnt, tmp_path, emphora):
    options = ["--language", "qaa", "--to", "json", "--model"]
    again = emphora("align", RECORDINGS, tmp_path / "again", *options, learnt / "qaa.model")
    assert "learnt from" in again.err and not list(tmp_path.glob("*/*.model"))
    assert words_in(tmp_path / "again") == words_in(learnt)
    # Some English words sound nothing like their spelling, and are timed but doubtful.
    assert aligned_share(words_in(learnt)) > 0.9 and all(word["start_s"] for word in words_in(learnt))
    assert (learnt / "qaa.model").stat().st_size < 500_000


def test_ingest_learns_what_align_does_and_only_once(db, emphora, book, learnt, tmp_path, no_learning):
    assert emphora("ingest", book, "--jobs", "1").code == 0
    assert emphora("export", "model", tmp_path / "saved").code == 0
    assert (tmp_path / "saved").read_bytes() == (learnt / "qaa.model").read_bytes()
    assert column(db, TIMES) == pytest.approx([word["start_s"] for word in words_in(learnt)])
    [recipe] = column(db, RUNS)
    assert recipe["model"] == read_model(tmp_path / "saved").digest and recipe["inputs"]["passages"] == 2

    no_learning()
    for options in ([], ["--model", tmp_path / "saved"]):
        assert "0 stored, 2 skipped" in emphora("ingest", book, *options).err
    assert column(db, RUNS) == [recipe]
    assert "already exists" in emphora("export", "model", tmp_path / "saved").err


def test_a_wrong_text_teaches_nothing_and_stays_refused(db, book, no_learning):
    shutil.copy(book / f"{FERRY}.txt", book / f"{LIGHTHOUSE}.txt")
    for _ in range(2):
        failed = [row for row in db.ingest(book).rows().dicts() if row["status"] == "failed"]
        assert [row["passage"] for row in failed] == [LIGHTHOUSE]
        assert [recipe["inputs"]["passages"] for recipe in column(db, RUNS)] == [1]
        no_learning()


@pytest.mark.slow
def test_nothing_is_learnt_from_wrong_texts_alone(db, book, emphora):
    ferry, lighthouse = book / f"{FERRY}.txt", book / f"{LIGHTHOUSE}.txt"
    texts = ferry.read_bytes(), lighthouse.read_bytes()
    lighthouse.write_bytes(texts[0])
    ferry.write_bytes(texts[1])
    assert "0 stored, 0 skipped as already there, 2 failed" in emphora("ingest", book).err
    assert column(db, "select count(*) from store.acoustic_model") == [0]
    assert "no passage is aligned with a learnt model" in emphora("export", "model", book / "saved").err


@pytest.mark.slow
def test_later_recordings_add_to_a_model_only_if_it_fits_them_poorly(db, book, monkeypatch):
    db.ingest(book / f"{FERRY}.opus")
    monkeypatch.setattr(learning, "FITTING_SHARE", 0)
    db.ingest(book)
    assert [recipe["inputs"]["passages"] for recipe in column(db, RUNS)] == [1]

    monkeypatch.setattr(learning, "FITTING_SHARE", 2)
    with (book / f"{LIGHTHOUSE}.txt").open("a") as text:
        text.write("\n")
    db.ingest(book)
    assert [recipe["inputs"]["passages"] for recipe in column(db, RUNS)] == [1, 2]


@pytest.mark.slow
def test_the_choice_of_model_is_kept_until_another_is_made(db, book, no_learning):
    db.ingest(book, model="none")
    db.ingest(book)
    assert [recipe["model"] for recipe in column(db, RUNS)] == ["none"]
    for _ in range(2):
        assert db.ingest(book, model="new").ok
        assert ["inputs" in recipe for recipe in column(db, RUNS)] == [False, True]


@pytest.mark.slow
def test_a_restored_corpus_has_its_model(db, book, learnt, blank_url, tmp_path, no_learning):
    db.ingest(book / f"{FERRY}.opus", model=learnt / "qaa.model")
    database.backup(tmp_path / "backup", db.url)
    database.restore(tmp_path / "backup", blank_url)
    with corpus.open(blank_url) as restored:
        assert restored.export_model(tmp_path / "saved") == "qaa"
        assert (tmp_path / "saved").read_bytes() == (learnt / "qaa.model").read_bytes()
        assert restored.ingest(book).ok
        assert column(restored, RUNS)[-1]["inputs"]["passages"] == 2  # the new one took it, or added to it


@pytest.mark.slow
def test_erasing_a_recording_erases_what_was_learnt_from_it(db, book, learnt):
    db.ingest(book, model=learnt / "qaa.model")
    db.remove("book", passage=FERRY, erase=True)
    assert column(db, "select count(*) from store.acoustic_model") == [0]
    for file in book.glob(f"{FERRY}.*"):
        file.unlink()
    assert [row["status"] for row in db.ingest(book).rows().dicts()] == ["skipped"]
    with (book / f"{LIGHTHOUSE}.txt").open("a") as text:
        text.write("\n")
    assert db.ingest(book).ok and column(db, RUNS)[-1]["inputs"]["passages"] == 1


def test_a_model_is_not_taken_for_english(learnt, emphora, tmp_path):
    result = emphora("align", RECORDINGS, tmp_path, "--model", learnt / "qaa.model")
    assert result.code == 2 and "add --language qaa" in result.err


def test_a_large_corpus_is_sampled_from_end_to_end():
    hours = [Task(Pair(Path(f"{n:04}.mp3"), Path(f"{n:04}.txt"), None), None, 24e6) for n in range(1000)]
    chosen = list(learning._spread(hours, learning.SAMPLE_S))
    assert learning.SAMPLE_S / 2 < sum(seconds for _, seconds in chosen) <= learning.SAMPLE_S * 1.01
    assert chosen[0][0][0] is hours[0] and hours.index(chosen[-1][0][0]) > 900


@pytest.mark.slow
def test_field_recordings_of_an_unknown_language_gain_from_learning(data, tmp_path):
    griko = data / "languages/griko"
    align_files(griko, tmp_path, to="json", language="mis")
    printed = sum(len(file.read_text().split()) for file in griko.glob("*.txt"))
    # The English model by itself aligns 69% of them.
    assert [word["status"] for word in words_in(tmp_path)].count("aligned") > 0.88 * printed
