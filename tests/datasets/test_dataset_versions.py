"""What a later version keeps of the earlier one, and what may never stand in two splits."""

import gzip
import hashlib
import json
from dataclasses import replace
from pathlib import Path

import pytest
from made_up import recording, store

import corpus
from corpus import database
from corpus.errors import EmphoraError, UsageError
from corpus.formats.labelled.reading import in_split_order
from corpus.records.passages import Book

ANIMALS = "cat dog fox owl hen pig cow ram elk bee ant eel".split()


def reading(title, reader, name="1", text=None, sound=None, genre=None, **options):
    """Passages with the same `sound` are one recording."""
    text = text or " ".join(f"The {animal} met {reader} in {title} {name}." for animal in ANIMALS[:3])
    made = recording(text, name=name, book=Book(title, reader, genre=genre), **options)
    if sound:
        revision = f"{hashlib.sha256(sound.encode()).hexdigest()}+{made.passage.revision}"
        made = replace(made, passage=replace(made.passage, revision=revision))
    return made


def talk(name, *speakers):
    made = reading("Talks", None, name, speakers={each: each for each in speakers})
    turns = [replace(s, speaker=speakers[n % 2]) for n, s in enumerate(made.document.sentences)]
    return replace(made, document=replace(made.document, sentences=turns))


def splits_of(dataset, field):
    found = {}
    for part in dataset.parts():
        for sentence in part.sentences:
            found.setdefault(sentence[field], set()).add(part.split)
    return found


def undivided(dataset, field):
    found = splits_of(dataset, field).values()
    return all(len(splits) == 1 for splits in found) and len(set.union(*found)) == 3


def books_in(dataset):
    return set(splits_of(dataset, "book"))


@pytest.fixture
def shelf(db):
    store(db, *(reading(t, f"Reader {t}", genre="tale" if t < "E" else "essay") for t in "ABCDEF"))
    return db


@pytest.fixture(scope="module")
def restored(make_database):
    url = make_database("template0")
    database.restore(Path(__file__).parents[1] / "released/0.1.0/corpus.sql.gz", url)
    return url


@pytest.fixture
def old(restored, new_database):
    with new_database(restored) as url, corpus.open(url) as db:
        yield db


def test_a_later_version_keeps_the_options_until_told_otherwise(shelf, emphora):
    shelf.label("early", method="paper", threshold=3)
    query = "select sentence_id from sentences where genre = 'tale'"
    options = "--sql", query, "--shares", 1, 0, 1, "--run", "early", "--include-unusable"
    assert emphora("dataset", "create", "d", *options).code == 0
    store(shelf, reading("G", "Gus", genre="tale", statuses={0: "doubtful"}), reading("H", "Hal"))
    shelf.label("second", method="paper", threshold=20)

    said = emphora("dataset", "create", "d").err
    assert "the query, --run early, --include-unusable, --shares 1 0 1; --all" in said
    second = shelf.dataset("d")
    assert books_in(second) == set("ABCDG") and len(second.to_arrow()) == 15
    assert not len(second.to_arrow("dev")) and second.details["runs"][-1]["name"] == "early"
    assert len(shelf.create_dataset("d", include_unusable=False).to_arrow()) == 14

    assert "from the run second" in emphora("dataset", "create", "d", "--all").err
    assert books_in(shelf.dataset("d")) == books_in(shelf.create_dataset("d")) == set("ABCDEFGH")
    assert emphora("dataset", "create", "d", "--all", "--sql", query).code == 2


def test_a_saved_search_is_run_again(shelf):
    shelf.search('"fox"', genre="tale").save("d", of="passages")
    store(shelf, reading("G", "Gus", genre="tale"), reading("H", "Hal", text="No such beast.", genre="tale"))
    second = shelf.create_dataset("d")
    assert second.holds == "passages" and books_in(second) == set("ABCDG")


def test_sql_that_was_restricted_stays_so(shelf):
    query = "select passage_id from passages where current_user like 'emphora_reader%'"
    first = shelf.create_dataset("d", query, restricted_s=60)
    assert shelf.create_dataset("d").hash == first.hash


def test_the_same_files_keep_their_annotator_and_credit(db, tmp_path):
    path = tmp_path / "pairs.jsonl"
    rows = ({"text": f"the {each} ran", "compressions": [each, f"{each} ran"]} for each in ANIMALS)
    path.write_text("\n".join(map(json.dumps, rows)))
    first = db.create_dataset_from_files("d", path, annotator=2, shares=(1, 1, 0), license="CC0")
    second = db.create_dataset_from_files("d", path)
    assert (second.hash, second.details["sources"]) == (first.hash, first.details["sources"])


@pytest.mark.parametrize("name", ["story", "talks"])
def test_a_dataset_of_an_earlier_release_keeps_its_selection(old, name):
    store(old, reading("New", "Nan"))
    assert splits_of(old.create_dataset(name), "id") == splits_of(old.dataset(f"{name}@1"), "id")


def test_a_renamed_passage_keeps_its_split(old):
    before = splits_of(old.dataset("talks"), "passage")
    # As ingest does when it finds a recording under another name. These passages swap theirs.
    names = dict(zip(sorted(before), sorted(before)[1:] + sorted(before)[:1], strict=True))
    for was, now in names.items():
        query = "update store.passage set name = %s, chapter = %s where name = %s"
        old.connection.execute(query, [f"CD2/{now}", now, was])
    old.connection.execute("update store.book set title = title || ' again'")
    after = old.create_dataset("talks", "select passage_id from passages where passage like 'CD2/%'")
    assert splits_of(after, "passage") == {f"CD2/{names[was]}": split for was, split in before.items()}


def test_by_default_neither_a_reader_nor_a_book_is_divided(db):
    store(db, *(reading(f"{reader}'s {n}", reader) for reader in ("Ann", "Bo", "Cy", "Di") for n in "123"))
    store(db, reading("Ann's 1", "Ed", "2"))
    first = db.create_dataset("d")
    assert undivided(first, "speaker") and undivided(first, "book")
    store(db, *(reading(f"{reader}'s 4", reader) for reader in ("Ann", "Bo", "Cy", "Di")))
    assert splits_of(db.create_dataset("d"), "speaker") == splits_of(first, "speaker")


def test_a_speaker_comes_before_a_book(shelf):
    splits = splits_of(shelf.create_dataset("d"), "book")
    trained, tested = (min(t for t in splits if splits[t] == {split}) for split in ("train", "test"))
    store(shelf, reading(tested, f"Reader {trained}", "2"))
    second = shelf.create_dataset("d")
    assert undivided(second, "speaker") and "1 book(s) stand in more" in " ".join(second.details["notes"])


def test_two_readers_cannot_fill_three_splits_and_the_note_says_so(db):
    store(db, *(reading(f"{reader} {n}", reader) for reader in ("Ann", "Bo") for n in "123"))
    dataset = db.create_dataset("d")
    assert undivided(dataset, "book") and "new voices" in " ".join(dataset.details["notes"])


def test_people_who_talk_together_share_a_split(db):
    store(db, talk("a", "Al", "Bo"), talk("b", "Bo", "Cy"), talk("c", "Di", "Ed"), talk("d", "Fay", "Gus"))
    first = db.create_dataset("d")
    assert undivided(first, "speaker") and undivided(first, "passage")
    store(db, talk("e", "Al", "Di"), talk("f", "Di", "Hal"))
    second = db.create_dataset("d")
    assert undivided(second, "speaker") and set(splits_of(second, "passage")) == set("abcdf")
    assert "Left out 1 passage(s)" in " ".join(second.details["notes"])


@pytest.mark.parametrize("unit", [None, "passage"])
def test_passages_of_one_recording_share_a_split(db, unit):
    store(db, *(reading(f"{n}{side}", f"{n}{side}", sound=n) for n in "123" for side in "ab"))
    db.create_dataset("d", split_by=unit)
    store(db, *(reading(f"{n}c", f"{n}c", sound=n) for n in "123"))
    splits = splits_of(db.create_dataset("d"), "book")
    assert all(splits[f"{n}a"] == splits[f"{n}b"] == splits[f"{n}c"] for n in "123")
    assert splits["1a"] | splits["2a"] | splits["3a"] == {"train", "dev", "test"}


def test_a_recording_found_in_two_splits_stays_only_in_train(shelf):
    splits = splits_of(shelf.create_dataset("d"), "book")
    trained, tested = (min(t for t in splits if splits[t] == {split}) for split in ("train", "test"))
    store(shelf, *(reading(title, f"Reader {title}", sound="same") for title in (trained, tested)))
    del splits[tested]
    assert splits_of(shelf.create_dataset("d"), "book") == splits


def test_readers_of_the_same_prompts_are_duplicates_only_as_text(db, tmp_path):
    prompts = " ".join(f"The {animal} is here." for animal in ANIMALS)
    store(db, *(reading("Prompts", f"Reader {n}", text=prompts) for n in range(10)))
    dataset = db.create_dataset("d")
    assert undivided(dataset, "speaker")

    dataset.export(tmp_path / "speech", "lhotse")
    dataset.export(tmp_path / "text", "jsonl")
    spoken, texts = [], []
    for split in ("train", "dev", "test"):
        lines = gzip.decompress((tmp_path / f"speech/supervisions_{split}.jsonl.gz").read_bytes())
        spoken.append([json.loads(line)["text"] for line in lines.splitlines()])
        texts.append(
            {json.loads(x)["text"] for x in (tmp_path / f"text/{split}.jsonl").read_text().splitlines()}
        )
    assert list(map(len, spoken)) == [96, 12, 12] and " ".join(spoken[2]) == prompts
    assert list(map(len, texts)) == [10, 1, 1] and len(set.union(*texts)) == 12
    assert "| train | 8 | 96 |" in (tmp_path / "speech/README.md").read_text()
    assert dataset.verify() and db.create_dataset("d").hash == dataset.hash


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("eval.jsonl test.jsonl train.jsonl", [2, 0, 1]),
        ("dev.jsonl eval.jsonl train.jsonl", [2, 0, 1]),
        ("test.txt trainSet.txt Valid.txt", [1, 2, 0]),
        ("test_run_dev test_run_test test_run_train", [2, 0, 1]),
        ("dev/data.json test/data.json train/data.json", [2, 0, 1]),
        ("other test train", [2, 0, 1]),
        ("values testimony device", [0, 1, 2]),
        ("c b a", [0, 1, 2]),
        ("train a b", [0, 1, 2]),
        ("a b train", None),
        ("train1 train2 test", None),
        ("eval a b", None),
    ],
)
def test_files_go_to_the_splits_that_they_name(given, expected):
    inputs = [(Path("/data", name),) for name in given.split()]
    if expected:
        assert in_split_order(inputs) == [inputs[index] for index in expected]
    else:
        with pytest.raises(UsageError, match="rename the files"):
            in_split_order(inputs)


def test_a_dropped_number_is_never_used_again(shelf):
    tales = shelf.create_dataset("d", "select book from books where genre = 'tale'")
    shelf.create_dataset("d", everything=True)
    shelf.drop_dataset("d@2")
    assert shelf.dataset("d").verify() and shelf.sql("select distinct version from examples").rows == [(1,)]
    with pytest.raises(EmphoraError, match="d@2 was dropped"):
        shelf.dataset("d@2")
    shelf.drop_dataset("d@1")
    third = shelf.create_dataset("d")
    assert (third.version, third.hash) == (3, tales.hash)
    shelf.drop_dataset("d@3")
    assert str(shelf.create_dataset("d", of="passages", split_by="passage")) == "d@4"
