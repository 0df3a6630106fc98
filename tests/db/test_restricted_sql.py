import secrets

import psycopg
import pytest
from made_up import column, recording, store

import corpus

ENDLESS = "select count(*) from (select generate_series(1, 1e15::bigint)) as numbers"


@pytest.fixture(scope="module")
def sea(new_database):
    with new_database() as url, corpus.open(url) as db:
        store(db, recording("We saw a whale. It was big. So big.", [0.1, 0.1, 0.1, 0.6]))
        db.corrections().set_label(1, 1, True)
        yield db


def test_every_view_reads_as_it_does_for_the_owner(sea):
    sea.create_dataset("all", shares=(1, 0, 0))
    for view in column(sea, "select viewname from pg_views where schemaname = 'public'"):
        for run in (None, "paper"):
            query = f"select whole::text from {view} as whole order by 1"
            assert list(sea.restricted_sql(query, run=run)) == list(sea.sql(query, run=run))
    query = "select word from words where status = 'aligned' and level > %s"
    assert list(sea.restricted_sql(query, [29])) == [("whale",)]


@pytest.mark.parametrize(
    ("query", "refusal"),
    [
        ("select * from store.word", "permission denied"),
        ("select * from store.reader", "permission denied"),
        ("select * from alembic_version", "permission denied"),
        ("select * from pg_authid", "permission denied"),
        ("select set_config('role', 'emphora', false)", "permission denied"),
        ("select set_config('role', 'pg_read_all_data', false)", "permission denied"),
        ("select set_config('session_authorization', 'emphora', false)", "permission denied"),
        (
            "select set_config('role', 'none', false), query_to_xml('table store.word', true, true, '')",
            "permission denied",
        ),
        ("select set_config('transaction_read_only', 'off', false)", "before any query"),
        ("select pg_read_file('PG_VERSION')", "permission denied"),
        ("select 1; reset role", "one statement"),
        ("set role emphora", "read-only"),
        ("with gone as (delete from store.word returning 1) table gone", "permission denied"),
        ("select 1 into kept", "read-only"),
        ("select '\0'", "NUL"),
    ],
)
def test_a_query_cannot_leave_the_views(sea, query, refusal):
    with pytest.raises(corpus.EmphoraError, match=refusal):
        list(sea.restricted_sql(query))


def test_a_query_cannot_end_the_owners_session(sea):
    with pytest.raises(corpus.EmphoraError, match=r"superuser|permission denied"):
        list(sea.restricted_sql("select pg_terminate_backend(%s)", [sea.connection.info.backend_pid]))


@pytest.mark.parametrize(
    "query",
    [ENDLESS, f"select set_config('statement_timeout', '0', false), ({ENDLESS})", "select pg_sleep(1e6)"],
)
def test_a_query_cannot_outlast_the_time_limit(sea, query):
    with pytest.raises(corpus.EmphoraError, match=r"time limit of 0\.1 s"):
        list(sea.restricted_sql(query, seconds=0.1))


def test_a_search_can_have_a_time_limit(sea):
    with corpus.open(sea.url) as other, other.connection.transaction():
        other.connection.execute("lock store.block")
        with pytest.raises(corpus.EmphoraError, match="time limit"):
            sea.search("[emphatic]", seconds=0.1).count()
    assert sea.search("[emphatic]", seconds=60).count() == 2


def test_saving_a_dataset_has_the_same_protection(sea):
    for query, refusal in [
        ("select id as sentence_id from store.sentence", "permission denied"),
        (f"select ({ENDLESS}) as sentence_id", "time limit"),
    ]:
        with pytest.raises(corpus.EmphoraError, match=refusal):
            sea.create_dataset("chosen", query, restricted_s=0.3)
    made = sea.create_dataset("chosen", "select sentence_id from words where emphatic", restricted_s=60)
    assert (made.version, [example["text"] for example in made.examples()]) == (1, ["We saw a whale."])


def test_a_search_is_saved_as_its_sentences(sea, emphora):
    made = sea.search('"big" </s>', book="Tales").save("big", shares=(1, 0, 0))
    assert [example["text"] for example in made.examples()] == ["It was big.", "So big."]
    assert made.details["query"] == "emphora search '\"big\" </s>' --book Tales"
    assert emphora("dataset", "create", "big", "--pattern", '"so"', "--db", sea.url).code == 0
    assert [example["text"] for example in sea.dataset("big").examples()] == ["So big."]


def test_on_another_server_the_role_is_made_or_the_query_refused(blank_url):
    owner = f"owner_{secrets.token_hex(4)}"
    with psycopg.connect(blank_url, autocommit=True) as admin:
        admin.execute(f"create role {owner} login; alter database {admin.info.dbname} owner to {owner}")
        admin.execute(f"revoke all on database {admin.info.dbname} from public")
        with corpus.open(blank_url.replace("//emphora@", f"//{owner}@")) as db:
            with pytest.raises(corpus.EmphoraError, match="needs CREATEROLE"):
                db.restricted_sql("select 1")
            admin.execute(f"alter role {owner} createrole")
            [(reader,)] = db.restricted_sql(
                "select session_user from (select count(*) from words) as counted"
            )
            assert reader.startswith("emphora_reader_")
            admin.execute(f"grant pg_read_all_data to {reader}")
            with pytest.raises(corpus.EmphoraError, match="other rights"):
                db.restricted_sql("select 1")
            admin.execute(f"alter role {reader} nologin")
            with pytest.raises(corpus.EmphoraError, match="does not let"):
                db.restricted_sql("select 1")
            # As after a restore to another server.
            admin.execute(f"drop owned by {reader}; drop role {reader}")
            assert list(db.restricted_sql("select count(*) from books")) == [(0,)]
