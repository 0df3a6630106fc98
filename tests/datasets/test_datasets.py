"""Freezing: what goes into a version, which split it goes to, and that it stays there."""

import random
from collections import Counter

import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import store

import corpus
from corpus.datasets.splits import SHARES, SplitUnit, assign
from corpus.errors import EmphoraError, UsageError
from corpus.records.passages import Book, Passage, Recording
from corpus.records.timing import AlignedWord, Alignment, Status
from corpus.text.sentences import split_sentences

VOCABULARY = "lamp river window garden letter morning yellow quiet stone carry broken under never".split()


def recording(title, name="1", reader=None, chapter=None, extra="", sentences=6):
    """Random sentences, then `extra`, in which the word `unsaid` is not spoken."""
    chance = random.Random(f"{title}/{name}")
    made_up = (f"The {', '.join(chance.choices(VOCABULARY, k=6))}." for _ in range(sentences))
    document = split_sentences(f"{' '.join(made_up)} {extra}")
    words = [
        AlignedWord(Status.UNSPOKEN)
        if word.text == "unsaid"
        else AlignedWord(Status.ALIGNED, 1, n, n + chance.randint(10, 90) / 100, word.text.lower())
        for n, word in enumerate(document.words)
    ]
    passage = Passage(Book(title, reader), name, f"{title}{name}{extra}", chapter)
    return Recording(passage, document, Alignment(words, [], len(words)))


def splits_of(dataset, field):
    found = {}
    for example in dataset.examples():
        found.setdefault(example[field], set()).add(example["split"])
    return found


@pytest.fixture
def books(db):
    store(db, *(recording(f"Book {number}", name) for number in range(5) for name in "12"))
    return db


def test_examples_say_what_the_corpus_says(db):
    store(
        db,
        *(recording(title, extra="\"Well, 100% of %s \\ is 'null'!\" Leave unsaid this.") for title in "ABC"),
    )
    dataset = db.create_dataset("all", of="passages")
    frozen = []
    for passage in sorted(dataset.examples(), key=lambda each: each["book"]):
        names = ("is_word", "tokens", "emphatic", "levels", "syllables", "status", "spoken", "starts", "ends")
        rows = list(zip(*(passage[name] for name in names), strict=True))
        frozen += [row[1:] for row in rows if row[0]]
        ends = [token for token, label in zip(passage["tokens"], passage["labels"], strict=True) if label]
        assert ends[-2:] == ["null", "this"] and len(ends) == 8
    query = """
        select word, emphatic::int, level, syllables, status, spoken, start_s, store.seconds(0, end_s)
        from words order by book, position
    """
    assert frozen == db.sql(query).rows
    assert sum(split["words"] for split in dataset.splits.dicts()) == len(frozen)


def test_unusable_sentences_stay_out_unless_asked_for(db):
    store(db, *(recording(title, extra=f"Leave {title} unsaid.") for title in ("one", "two", "three")))
    assert len(db.create_dataset("clean").to_arrow()) == 18
    everything = db.create_dataset("rough", include_unusable=True).to_pandas()
    assert len(everything) == 21 and everything["text"].str.contains("unsaid").sum() == 3


def test_a_book_keeps_its_split_in_later_versions(books):
    first = books.create_dataset("d")
    before, frozen = splits_of(first, "book"), list(first.examples())
    assert all(len(splits) == 1 for splits in before.values())
    assert set.union(*before.values()) == {"train", "dev", "test"}

    store(books, recording("Book 0", "3"), *(recording(f"A new {n}", sentences=20) for n in range(6)))
    books.label(name="strict", scope="passage")
    second = books.create_dataset("d")
    assert (str(second), second.split_by) == ("d@2", "speaker+book") and second.hash != first.hash
    assert before.items() <= splits_of(second, "book").items()
    assert list(books.dataset("d@1").examples()) == frozen
    with pytest.raises(EmphoraError, match=r"split by speaker\+book"):
        books.create_dataset("d", split_by="passage")


def test_too_few_groups_fall_to_a_finer_unit_which_the_name_then_keeps(db, emphora):
    store(db, *(recording("LJ", f"{chapter}-{n}", "Linda", chapter) for chapter in "abcd" for n in range(2)))
    created = emphora("dataset", "create", "lj")
    assert "1 book, 1 speaker): split by chapter" in created.err
    assert all(len(splits) == 1 for splits in splits_of(db.dataset("lj"), "chapter").values())
    store(db, *(recording(title) for title in "XYZ"))
    assert db.create_dataset("lj").split_by == "chapter"


def test_one_passage_is_split_by_sentence(db):
    store(db, recording("Only", sentences=30))
    dataset = db.create_dataset("d")
    assert dataset.split_by == "sentence"
    assert [split["sentences"] for split in dataset.splits.dicts()] == [24, 3, 3]


def test_corrected_metadata_moves_nothing(db):
    store(db, *(recording("B", name, chapter=f"old {name}") for name in "abcdef"))
    before = splits_of(db.create_dataset("d", split_by="chapter"), "id")
    store(db, *(recording("B", name, chapter=f"new {name in 'abc'}") for name in "abcdef"))
    assert splits_of(db.create_dataset("d"), "id") == before


def test_a_sentence_stands_in_one_split_and_stays_there(db):
    store(
        db,
        *(
            recording(t, extra=s)
            for t, s in zip("ABC", ["Oh, I see.", "OH I SEE!", "Oh I see."], strict=True)
        ),
    )
    first = db.create_dataset("d")
    assert [split["duplicates_dropped"] for split in first.splits.dicts()] == [1, 1, 0]
    # Even without the test book, the others may not take its sentence.
    [test_book] = [book for book, splits in splits_of(first, "book").items() if splits == {"test"}]
    second = db.create_dataset("d", f"select sentence_id from sentences where book <> '{test_book}'")
    assert not [each for each in second.examples() if "see" in each["text"].lower()]


def test_a_query_chooses_the_sentences(books):
    wanted = books.sql("select distinct sentence_id from words where word like 'lamp%'").rows
    dataset = books.create_dataset("d", "select * from words where word like 'lamp%'; -- lamps\n")
    assert len(wanted) == len(list(dataset.examples())) < 60
    one = books.create_dataset("p", "select min(sentence_id) as sentence_id from words", of="passages")
    assert [sum(passage["labels"]) for passage in one.examples()] == [6]
    assert len(books.create_dataset("b", "select book from books where book < 'Book 3'").to_arrow()) == 36


@pytest.mark.parametrize(
    ("arguments", "code", "complaint"),
    [
        (["d", "--sql", "delete from store.book"], 2, "takes a query"),
        (["d", "--sql", "with x as (delete from store.word returning sentence_id) table x"], 1, ""),
        (["d", "--sql", "select count(*) from words"], 2, "sentence_id"),
        (["d", "--sql", "select sentence_id from wrds"], 1, "wrds"),
        (["d", "--sql", "select sentence_id from words where false"], 1, "selects none"),
        (["../d"], 2, "cannot name"),
        (["d", "--split-by", "genre"], 2, "speaker"),
        (["d", "--run", "nothing"], 1, "no run"),
        (["d", "--files"], 2, "TRAIN DEV TEST"),
    ],
)
def test_a_refused_version_leaves_nothing(books, emphora, arguments, code, complaint):
    result = emphora("dataset", "create", *arguments)
    assert result.code == code and complaint in result.err
    assert not books.sql("select from store.dataset").rows


def test_the_schema_keeps_a_version_and_its_runs(books):
    dataset = books.create_dataset("d")
    for run in dataset.details["runs"]:
        with pytest.raises(EmphoraError, match="dataset"):
            books.drop_run(run["name"], force=True)
    for statement in (
        "delete from store.run",
        "delete from store.alignment",
        "update store.example set content = '{}'",
        "delete from store.example",
        "truncate store.example",
        "insert into store.example values (1, 0, 'dev', 1, 1, 1, 1, 1, gen_random_uuid(), '{}')",
        "update store.dataset_version set digest = null, details = null",
        "insert into store.dataset_version (dataset_id, number) select id, 2 from store.dataset",
        "update store.dataset_group set split = 'test'",
        "delete from store.dataset_source",
        "delete from store.dataset_run",
        "delete from store.example where number = 1",
        "delete from store.dataset",
        "delete from store.dataset_speaker",
        "update store.dataset_speaker set split = 'test'",
        "update store.dataset set unit = 'sentence'",
    ):
        with pytest.raises(psycopg.IntegrityError):
            books.connection.execute(statement)
    assert dataset.verify()

    books.connection.execute("set session_replication_role = replica")  # a superuser can silence triggers
    books.connection.execute("update store.example set content = replace(content, 'The', 'A')")
    with pytest.raises(EmphoraError, match="no longer has its hash"):
        dataset.verify()


def test_the_hash_does_not_depend_on_the_order_of_ingest(books, new_database):
    with new_database() as url, corpus.open(url) as other:
        for number in reversed(range(5)):
            store(other, *(recording(f"Book {number}", name) for name in "21"))
        assert other.create_dataset("other").hash == books.create_dataset("d").hash


def test_list_and_show(books, emphora):
    emphora("dataset", "create", "d")
    assert "same content as d@1" in emphora("dataset", "create", "d").err
    listed = emphora("dataset", "list", "--format", "json").rows
    assert [(row["version"], row["train"] + row["dev"] + row["test"]) for row in listed] == [(1, 60), (2, 60)]
    train = emphora("dataset", "show", "d@1", "--format", "json").rows[0]
    labels = [label for example in books.dataset("d").examples("train") for label in example["labels"]]
    assert train["emphasis_rate"] == pytest.approx(sum(labels) / train["words"], abs=1e-4)
    assert "latest version is d@2" in emphora("dataset", "show", "d@3").err
    assert books.sql("select count(content -> 'tokens') from examples").rows == [(120,)]
    with pytest.raises(UsageError):
        books.dataset("d").to_arrow("validation")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.integers(1, 10_000), min_size=3, max_size=40), st.lists(st.integers(1, 10_000), max_size=9)
)
def test_dealing_fills_every_split_and_never_moves_a_group(sizes, later):
    cells = [SplitUnit(f"p{n}", f"g{n}", size) for n, size in enumerate(sizes + later)]
    first = assign(cells[: len(sizes)], {}, SHARES)
    assert set(first.values()) == {"train", "dev", "test"}
    assert first == assign(cells[: len(sizes)][::-1], {}, SHARES)
    assert first.items() <= assign(cells, first, SHARES).items()


def test_dealing_does_not_favour_short_groups():
    cells = [SplitUnit(str(n), str(n), 5 + n % 50) for n in range(5000)]
    counts = Counter(assign(cells, {}, SHARES).values())
    assert 460 < counts["dev"] < 540 and 460 < counts["test"] < 540
