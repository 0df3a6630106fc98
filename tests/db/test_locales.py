"""Results are the same in any UTF-8 database, whatever its locale."""

import hashlib
from dataclasses import replace

import psycopg
import pytest
from made_up import BOOK, column, recording, store

import corpus
from corpus import database
from corpus.db.connection import MIGRATIONS

LOCALES = {
    "private": "",
    "C": "locale 'C'",
    "Turkish ICU": "locale 'C' locale_provider icu icu_locale 'tr'",
}
SUMMER = replace(BOOK, title="Été", reader="Émile", genre="Épopée")


@pytest.fixture(scope="module")
def database_in(make_database):
    def make(locale):
        try:
            return make_database(f"template0 {LOCALES[locale]}")
        except psycopg.errors.FeatureNotSupported:
            pytest.skip("this PostgreSQL has no ICU")

    return make


@pytest.fixture(scope="module", params=LOCALES)
def db(request, database_in):
    with corpus.open(database_in(request.param)) as opened:
        store(
            opened,
            recording("Émile saw the ÉCOLE. Über it I flew.", name="Île", book=SUMMER),
            *(recording("So it is.", book=replace(BOOK, title=title)) for title in ("apple", "Zoo")),
        )
        yield opened


@pytest.mark.parametrize(
    ("pattern", "filters", "hits"),
    [
        ('"\\w+"', {"book": "éTÉ"}, 8),
        ('"[[:alpha:]]cole"', {}, 1),
        ('"É.*"', {}, 2),
        ('[spoken="ÜBER"]', {}, 1),
        ('[spoken="Ü.*"]', {}, 1),
        ('[spoken="I"]', {}, 1),
        ('[book="ÉTÉ" & speaker="émile" & passage="î.*"]', {}, 8),
        ("[]", {"passage": "île", "speaker": "ÉMILE", "genre": "épopée"}, 8),
    ],
)
def test_a_search_ignores_the_case_of_any_letter(db, pattern, filters, hits):
    search = db.search(pattern, **filters)
    assert (search.count(), len(list(search.hits())), search.unknown_filters()) == (hits, hits, [])


def test_show_and_the_library_ignore_it_too(db):
    assert db.show("Île", book="été", reader="émile")
    assert [row["book"] for row in db.library().listing(named="épop").rows] == ["Été"]


def test_names_are_in_the_order_of_their_code_points(db):
    books = ["Zoo", "apple", "Été"]
    assert [hit.book for hit in db.search('"it"').hits(limit=5)] == books
    assert [row["book"] for row in db.library().listing().rows] == books


def test_a_sentence_has_the_key_that_a_private_server_always_gave_it(db):
    key = column(db, "select store.text_key(array['ÉCOLE', 'ΟΔΟΣ', 'İI', '!'], '{t,t,t,f}')")[0]
    assert key.hex == hashlib.md5("école οδοσ ii".encode()).hexdigest()


def test_a_private_server_folds_every_letter_as_its_own_lower_does(new_database):
    letters = "select chr(code) from generate_series(1, 70000) as code where code not between 55296 and 57343"
    with new_database() as url, corpus.open(url) as db:
        assert column(db, f"select chr from ({letters}) as each where store.fold(chr) <> lower(chr)") == []


def test_a_dataset_from_the_c_locale_keeps_its_sentences_in_their_splits(database_in):
    texts = [f"Émile saw number {number}." for number in range(40)]
    with corpus.open(database_in("C")) as db:
        # As before schema 0006.
        db.connection.execute(
            "create or replace function store.fold(text) returns text language sql as 'select lower($1)'"
        )
        store(db, recording(" ".join(texts)))
        first = db.create_dataset("story", split_by="sentence")
        splits = {example["text"]: example["split"] for example in first.examples()}
        with db.connection.transaction():
            db.connection.execute("drop function store.fold")
            db.connection.execute((MIGRATIONS / "versions/0006_folding.sql").read_text(encoding="utf-8"))

        second = db.create_dataset("story", split_by="sentence")
        assert {example["text"]: example["split"] for example in second.examples()} == splits
        assert column(db, "select count(distinct text_key) from store.example") == [len(splits)] == [40]


def test_a_restore_chooses_the_collation_anew(database_in, tmp_path):
    url, copy = database_in("Turkish ICU"), database_in("C")
    provider = "select collprovider from pg_collation where collnamespace = 'store'::regnamespace"
    with corpus.open(url) as db:
        usual = column(db, provider)
        # As on a server that has only ICU.
        db.connection.execute("drop collation store.unicode")
        db.connection.execute("create collation store.unicode (provider = icu, locale = 'und')")
        assert column(db, "select store.fold('ÉCOLE ΟΔΟΣ İI')") == ["école οδοσ ii"]
    database.backup(tmp_path / "backup.sql.gz", url)
    database.restore(tmp_path / "backup.sql.gz", copy)
    with corpus.open(copy) as db:
        assert column(db, provider) == usual != ["i"]
