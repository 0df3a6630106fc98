"""The rights that docs/guides/server.md lists are enough for an ordinary role, and a missing one is named."""

import secrets

import psycopg
import pytest
from made_up import column, recording, store

import corpus
from corpus import EmphoraError, database
from corpus.db import migrate


@pytest.fixture
def admin(blank_url):
    """A superuser, in a database where others have no right at all."""
    with psycopg.connect(blank_url, autocommit=True) as connection:
        connection.execute(f"revoke all on database {connection.info.dbname} from public")
        connection.execute("revoke all on schema public from public")
        yield connection


@pytest.fixture
def newcomer(admin, blank_url):
    def make():
        name = f"user_{secrets.token_hex(4)}"
        admin.execute(f"create role {name} login")
        return name, blank_url.replace("//emphora@", f"//{name}@")

    return make


def refusal(action, *arguments):
    with pytest.raises(EmphoraError) as caught:
        action(*arguments)
    assert str(caught.value).count("\n") == 1
    return str(caught.value)


def test_each_missing_right_is_named_and_together_they_are_enough(admin, newcomer, emphora, tmp_path):
    (name, url), place = newcomer(), f"database {admin.info.dbname}"
    assert "CONNECT" in refusal(corpus.open, url)
    admin.execute(f"grant connect on {place} to {name}")
    admin.execute(refusal(corpus.open, url).partition("in it: ")[2])
    with corpus.open(url) as db:
        store(db, *(recording(f"We saw {each}.", name=each) for each in "abc"))
        db.measure(jobs=1)
        db.label("second", method="prominence", jobs=1)
        db.corrections().set_label(1, 1, True)
        assert db.search('"saw"').count() == 3
        assert database.status(url)["state"] == "running"
        database.backup(tmp_path / "backup.sql.gz", url)

        assert "TEMPORARY" in refusal(db.create_dataset, "all")
        admin.execute(f"grant temporary on {place} to {name}")
        assert len(list(db.create_dataset("all").examples())) == 3

        # The owner of the corpus can pass on no right to the database or to `public`.
        assert "CREATEROLE" in refusal(db.restricted_sql, "select 1")
        admin.execute(f"alter role {name} createrole")
        admin.execute(refusal(db.restricted_sql, "select 1").partition("in it: ")[2])
        assert list(db.restricted_sql("select count(*) from words")) == [(9,)]

        assert emphora("remove", "Tales", "--erase", "--yes", "--db", url).code == 0
        db.connection.execute("drop schema store cascade; drop table alembic_version")
    database.restore(tmp_path / "backup.sql.gz", url)
    with corpus.open(url) as db:
        assert db.stats()["aligned_words"] == 9


def test_colleagues_share_a_corpus_through_its_owners_role(admin, newcomer, monkeypatch):
    (owner, owners_url), (name, url) = newcomer(), newcomer()
    admin.execute(f"grant all on database {admin.info.dbname} to {owner}")
    admin.execute(f"grant all on schema public to {owner}")
    admin.execute(f"grant connect on database {admin.info.dbname} to {name}")
    admin.execute(f"grant usage on schema public to {name}")
    with corpus.open(owners_url) as db:
        store(db, recording("We saw it."))
    assert "GRANT owner TO you" in refusal(corpus.open, url)

    admin.execute(f"grant usage on schema store to {name}")
    admin.execute(f"grant select on all tables in schema public, store to {name}")
    with corpus.open(url) as db:
        assert db.search('"saw"').count() == 1 and db.show("one") and db.stats()["aligned_words"] == 3
        assert column(db, "select count(*) from words") == [3]
        assert "GRANT owner TO you" in refusal(store, db, recording("So did I.", name="two"))
        admin.execute(f"grant {owner} to {name}")
        store(db, recording("So did I.", name="two"))

    def next_migration(config, _):
        config.attributes["connection"].exec_driver_sql("create table store.added ()")

    monkeypatch.setattr(migrate.command, "upgrade", next_migration)
    migrate.upgrade(url)
    with corpus.open(owners_url) as db:
        assert column(db, "select distinct tableowner from pg_tables where schemaname = 'store'") == [owner]
