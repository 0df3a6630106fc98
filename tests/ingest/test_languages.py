"""Recordings in languages other than English, which espeak-ng speaks."""

import subprocess

import pytest
from made_up import column

from corpus.ingest.demo import RECORDINGS
from corpus.text import espeak

pytestmark = pytest.mark.skipif(not espeak.version(), reason="espeak-ng is not installed")

GERMAN = "Die Zeitung kam z. B. am 3. Mai, aber wir haben sie nicht mehr gelesen, weil sie schon alt war."


def record(path, text, said=None):
    path.parent.mkdir(exist_ok=True)
    subprocess.run(["espeak-ng", "-v", "de", "-s", "140", "-w", path, said or text], check=True)
    path.with_suffix(".txt").write_text(text)
    return path.parent


@pytest.fixture
def german(tmp_path):
    return record(tmp_path / "de/01.wav", GERMAN, GERMAN.replace("z. B. am 3.", "zum Beispiel am dritten"))


def test_a_book_keeps_its_language_and_its_own_phones(db, german):
    assert db.ingest(german, language="German", model="none").ok
    assert column(db, "select count(*) from sentences") == [1]
    assert column(db, "select spoken from words where word = '3.'") == ["dritten"]
    phones = db.sql("select phone, syllable, stress from phones where word = 'aber' order by start_s")
    assert list(phones) == [("ɑː", 1, 1), ("b", 2, 0), ("ɜ", 2, 0)]
    (recipe,) = column(db, "select parameters from runs where parameters ? 'aligner'")
    assert (recipe["language"], recipe["phone_set"]) == ("de", "ipa") and "espeak-ng" in recipe["voice"]
    assert [outcome.fate for outcome in db.ingest(german, model="none").outcomes] == ["skipped"]
    assert column(db, "select language from books") == ["de"]


@pytest.mark.parametrize("given", [{}, {"language": "fr"}])
def test_a_missing_or_wrong_language_is_named(db, german, given):
    (outcome,) = db.ingest(german, **given).outcomes
    assert outcome.fate == "failed" and "looks like German" in outcome.reason
    assert "--language de" in outcome.reason and "does not match" not in outcome.reason


def test_clips_show_their_language_together(db, tmp_path):
    words = GERMAN.split()
    for number in range(0, len(words), 3):
        folder = record(tmp_path / f"clips/{number:02}.wav", " ".join(words[number : number + 3]))
    assert all("looks like German" in outcome.reason for outcome in db.ingest(folder).outcomes)


def test_a_lexicon_is_not_carried_to_another_language(db, german, tmp_path):
    (tmp_path / "de.dict").write_text("zeitung ts aɪ t ʊ ŋ k\n")
    db.ingest(german, language="de", lexicon=tmp_path / "de.dict", model="none")
    assert db.ingest(RECORDINGS / "1-the-ferry.opus").ok
    recipes = column(db, "select parameters from runs where parameters ? 'aligner'")
    assert {each["language"]: bool(each["lexicon"]) for each in recipes} == {"de": True, "en": False}


def test_an_import_finds_the_same_sentences(db, tmp_path):
    words = "Er kam z. B. am 3. Mai. Dann ging er.".split()
    (tmp_path / "talk.ctm").write_text("".join(f"talk 1 {at} 0.9 {word}\n" for at, word in enumerate(words)))
    assert db.import_alignments(tmp_path, language="de").ok
    assert column(db, "select text from sentences order by start_s") == [
        "Er kam z. B. am 3. Mai.",
        "Dann ging er.",
    ]
