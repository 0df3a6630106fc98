"""Erasing follows a recording into other passages and earlier revisions."""

import hashlib
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from contents import tables
from made_up import column, recording, store

from corpus.records.passages import Book
from corpus.records.revisions import revision
from corpus.support.hashing import digest

DISCS, COPY = Book("Discs", "Ann"), Book("Copy", "Ann")


def heard(text, audio, file=None, **options):
    """Make a passage of the recording that `audio` names."""
    made = recording(text, audio=file, **options)
    known = digest(file) if file and file.exists() else hashlib.sha256(audio.encode()).digest()
    return replace(made, passage=replace(made.passage, revision=revision(known, made.document.text.encode())))


def correct(db, word):
    [place] = db.sql("select sentence_id, position from words where word = %s", [word])
    db.corrections(f"Fan of {word}").set_label(*place, True)


def left(db, words):
    content = json.dumps(tables(db.url), default=str).lower()
    return [word for word in words.split() if word in content]


@pytest.fixture
def discs(db, tmp_path):
    """The second disc's track hid the first's, which was then stored again under a name of its own."""
    first = heard("The walrus slept here all day.", "1", tmp_path / "firstdisc/01.wav", name="01", book=DISCS)
    store(db, first)
    correct(db, "walrus")
    db.create_dataset("early")
    store(db, heard("A quokka sang.", "2", tmp_path / "seconddisc/01.wav", name="01", book=DISCS))
    correct(db, "quokka")
    store(db, replace(first, passage=replace(first.passage, name="again")))
    return db


def test_a_recording_goes_from_the_earlier_revisions_of_another_passage(discs, emphora):
    erased = emphora("remove", "Discs", "--passage", "again", "--erase", "--yes", "--db", discs.url)
    assert "'01' of 'Discs' stays, but once had" in erased.err and "go whole: early@1" in erased.err
    assert left(discs, "walrus firstdisc quokka seconddisc") == ["quokka", "seconddisc"]
    assert column(discs, "select word from words where corrected") == ["quokka"]


def test_a_recording_that_the_erased_passage_had_hidden_stays_as_its_own_passage(discs, emphora):
    erased = emphora("remove", "Discs", "--passage", "01", "--erase", "--yes", "--db", discs.url)
    assert "'again' of 'Discs' stays" in erased.err
    assert left(discs, "walrus firstdisc quokka seconddisc") == ["walrus", "firstdisc"]


def test_another_take_of_the_same_text_stays_without_the_erased_takes_label(db):
    store(db, heard("The walrus slept.", "1"))
    correct(db, "slept")
    store(db, heard("The walrus slept.", "2"), heard("The walrus slept.", "1", name="first take"))
    assert column(db, "select passage from words where corrected") == ["one"]
    assert [row[2] for row in db.remove("Tales", passage="first take", erase=True)] == ["first take"]
    assert column(db, "select corrected from words") == [False] * 3 and left(db, "fan") == []


def test_the_speakers_of_an_erased_revision_go_with_it(db, tmp_path):
    for name, person in [("hidden", "Zelda"), ("own", "Zelda"), ("hidden", "Bo")]:
        made = heard(f"This is {person}.", person, name=name, speakers={person: person})
        turns = [replace(each, speaker=person) for each in made.document.sentences]
        store(db, replace(made, document=replace(made.document, sentences=turns)))
    db.create_dataset("rest", "select passage_id from sentences where speaker <> 'Zelda'")
    db.remove("Tales", passage="own", erase=True)
    assert left(db, "zelda") == [] and column(db, "select speaker from sentences") == ["Bo"]


def test_a_duplicate_goes_too_though_it_was_retagged_or_removed(db):
    store(
        db,
        heard("A walrus.", "1", book=DISCS, sound="same"),
        heard("A gazebo.", "retagged", book=COPY, sound="same"),
        heard("A bassoon.", "retagged", name="removed", book=COPY),
        heard("A quokka.", "2", name="other", book=COPY),
    )
    correct(db, "bassoon")
    db.remove("Copy", passage="removed", force=True)
    gone = db.remove("Discs", erase=True)
    assert [(row[0], row[2]) for row in gone] == [("Copy", "one"), ("Copy", "removed"), ("Discs", "one")]
    assert left(db, "walrus gazebo bassoon quokka") == ["quokka"]


def test_a_removed_duplicate_that_waits_with_its_annotations_goes_too(db, tmp_path):
    store(db, heard("A walrus.", "1", book=DISCS), heard("A walrus.", "1", name="bassoon", book=COPY))
    (tmp_path / "marks.csv").write_text("passage,position,mark\nbassoon,2,gazebo\n")
    db.annotate(tmp_path / "marks.csv")
    db.remove("Copy", force=True)
    assert left(db, "bassoon gazebo") == ["bassoon", "gazebo"]
    assert [row[2] for row in db.remove("Discs", erase=True)] == ["bassoon", "one"]
    assert left(db, "walrus bassoon gazebo") == []


def test_a_copy_with_other_tags_is_known_without_a_stored_sound(db, tmp_path):
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, (2, 8000))
    for name, samples in [("mine", noise[0]), ("tagged", noise[0]), ("other", noise[1])]:
        with soundfile.SoundFile(file := tmp_path / f"{name}.flac", "w", 16000, 1) as audio:
            audio.title = name
            audio.write(samples)
        store(db, heard("Two words.", name, file, name=name))
    assert [row[2] for row in db.remove("Tales", passage="mine", erase=True)] == ["mine", "tagged"]


def test_the_other_channel_of_a_call_goes_too_and_says_whose_words_those_are(db, emphora, tmp_path):
    soundfile.write(tmp_path / "call.wav", np.random.default_rng(0).uniform(-0.5, 0.5, (16000, 2)), 16000)
    for channel, person, word in [("A", "Zelda", "walrus"), ("B", "Bo", "gazebo")]:
        (folder := tmp_path / channel).mkdir()
        shutil.copy(tmp_path / "call.wav", folder)
        (folder / "call.ctm").write_text(f"call {channel} 0.1 0.3 {person}\ncall {channel} 0.4 0.3 {word}\n")
        assert db.import_alignments(folder, title=channel, reader=person, jobs=1).ok
    store(db, recording("A quokka.", book=Book("Alone", "Bo")))
    erased = emphora("remove", "--speaker", "Zelda", "--erase", "--yes", "--db", db.url)
    assert "of 'B' has the same recording, so it goes too, with the words of Bo" in erased.err
    assert left(db, "zelda walrus gazebo quokka") == ["quokka"]


def test_the_same_imported_words_are_one_recording_only_if_they_are_many(db, tmp_path):
    for name, text in [("long", "Go on. " * 10), ("short", "Go on.")]:
        for book in (DISCS, COPY):
            store(db, recording(text, name=name, book=book, alignment_file=tmp_path / book.title / name))
    db.remove("Discs", erase=True)
    assert db.sql("select book, passage from passages").rows == [("Copy", "short")]


def test_a_name_that_was_since_corrected_goes_from_stored_queries(db):
    store(db, recording("A walrus.", book=Book("Diary", "Zelda Quix")), recording("A quokka."))
    db.create_dataset("all")
    db.create_dataset("rest", "select book from books where reader <> 'Zelda Quix'")
    db.connection.execute("update store.book set reader = 'Zelda Quixote' where title = 'Diary'")
    db.connection.execute("update store.speaker set name = 'Zelda Quixote' where name = 'Zelda Quix'")
    db.remove(speaker="Zelda Quixote", erase=True)
    assert left(db, "quix quokka") == ["quokka"]
