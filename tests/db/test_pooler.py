"""Emphora behind a real PgBouncer, which lends a server session to a client for one transaction."""

import os
import secrets
import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager

import psycopg
import pytest
from faults.processes import wait_for
from made_up import column, recording, store
from psycopg.conninfo import conninfo_to_dict

import corpus
from corpus import EmphoraError, database
from corpus.db.connection import is_pooled, reading
from corpus.db.server.account import server_account
from corpus.ingest.demo import RECORDINGS

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not PGBOUNCER, reason="PgBouncer is not installed")]

SESSIONS = 2
# Sessions are lent in turn, so that no two transactions in a row get the same one.
CONFIGURATION = """
[databases]
lab = host={host} port={port} dbname={dbname} connect_query='set lock_timeout = 77000' {pool}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {listen}
unix_socket_dir =
auth_type = trust
auth_file = {users}
pool_mode = {mode}
default_pool_size = {sessions}
server_round_robin = {in_turn}
query_wait_timeout = 20
"""
LEFT_BEHIND = """
    select name || '=' || setting from pg_settings
    where (source = 'session' and setting <> reset_val) or name = 'lock_timeout'
    union all select statement from pg_prepared_statements
    union all select statement from pg_cursors where name <> ''
    union all select relname from pg_class where relnamespace = pg_my_temp_schema()
    union all select 'a lock' from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()
    union all select 'a role' where current_user <> session_user
    union all select 'a run' where current_setting('emphora.run', true) <> ''
"""


@pytest.fixture
def pooler(blank_url, open_folder):
    """`with pooler() as url` runs PgBouncer on loopback, in front of a database with no schema."""

    @contextmanager
    def start(mode="transaction", pool="auth_user=emphora", users=("emphora",), in_turn=1, url=blank_url):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        names, settings = open_folder / "users.txt", open_folder / "pgbouncer.ini"
        names.write_text("".join(f'"{user}" ""\n' for user in users))
        values = {"listen": port, "users": names, "mode": mode, "pool": pool, "in_turn": in_turn}
        settings.write_text(CONFIGURATION.format(**conninfo_to_dict(url), **values, sessions=SESSIONS))
        for path in (names, settings):
            path.chmod(0o644)
        account = server_account(open_folder / "none")
        with subprocess.Popen([PGBOUNCER, "-q", settings], **account.identity) as process:
            try:
                wait_for(lambda: listens(port))
                yield f"postgresql://emphora@127.0.0.1:{port}/lab"
            finally:
                process.kill()

    return start


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def assert_clean(url):
    """Other clients find every session of the pool as the pooler made it."""
    with ExitStack() as held:
        for _ in range(SESSIONS):
            other = held.enter_context(psycopg.connect(url))
            assert other.execute(LEFT_BEHIND).fetchall() == [("lock_timeout=77000",)]


def test_the_commands_work_and_leave_nothing_in_a_session(pooler, emphora, tmp_path):
    commands = [
        ("ingest", RECORDINGS),
        ("measure",),
        ("label", "--method", "prominence"),
        ("runs", "list"),
        ("runs", "use", "paper"),
        ("stats", "--run", "paper"),
        ("show", "1-the-ferry"),
        ("search", '[emphatic] "the"', "--run", "paper"),
        ("sql", "select set_config('work_mem', '1GB', false), pg_advisory_lock(1)"),
        ("sql", "select * from words where false"),
        ("dataset", "create", "story", "--sql", "select sentence_id from sentences"),
        ("dataset", "create", "whole", "--of", "passages", "--shares", 1, 0, 0),
        ("dataset", "export", "story", tmp_path / "export"),
        ("db", "status"),
        ("export", "words", tmp_path / "words.parquet"),
        ("dataset", "drop", "story@1", "--yes"),
        ("remove", "The Light (synthetic demo)", "--erase", "--yes"),
    ]
    with pooler() as url:
        assert_clean(url)
        for command in commands:
            done = emphora(*command, "--db", url)
            assert done.code == 0, (command, done.err)
            assert_clean(url)


def test_a_long_lived_client_shares_its_sessions(pooler):
    with pooler() as url, corpus.open(url) as db, corpus.open(url) as other:
        assert_clean(url)
        for number in range(8):  # psycopg would prepare a statement on its sixth use
            for each in (db, other):
                store(each, recording(f"We saw {secrets.token_hex(2)}.", name=secrets.token_hex(4)))
            assert db.search('"saw"').count() == other.search('"we"').count() == 2 * number + 2
        with reading(db.connection):
            assert db.connection.execute("show jit").fetchone() == ("off",)
        dataset = db.create_dataset("all", shares=(1, 0, 0))
        picked = dataset.pick("train", [5, 0, 5])
        first = next(picked)
        assert_clean(url)
        assert [first, *picked] == [list(dataset.examples())[place] for place in (5, 0, 5)]
        assert sum(1 for _ in db.stream("select generate_series(1, 10000)")) == 10000
        assert_clean(url)


def test_a_direct_connection_keeps_its_settings_and_prepared_statements(db):
    assert not is_pooled(db.connection)
    for _ in range(8):
        assert db.connection.execute("select current_setting('work_mem')").fetchone() == ("128MB",)
    assert db.connection.execute("select count(*) from pg_prepared_statements").fetchone()[0]


def test_the_restricted_role_works_or_says_why_not(pooler, blank_url):
    with pooler(pool="") as url, corpus.open(url) as db:
        store(db, recording("We saw it."))
        with pytest.raises(EmphoraError, match="Allow it in the pooler"):
            db.restricted_sql("select 1")
        [role] = column(db, "select role from store.reader")
    with (
        pooler(pool="user=emphora", users=("emphora", role)) as url,
        corpus.open(url) as db,
        pytest.raises(EmphoraError, match="in as emphora"),
    ):
        db.restricted_sql("select 1")
    with pooler() as url, corpus.open(url) as db:
        assert list(db.restricted_sql("select session_user, count(*) from words")) == [(role, 3)]
        with pytest.raises(EmphoraError, match="time limit"):
            list(db.restricted_sql("select pg_sleep(10)", seconds=0.1))
        assert_clean(url.replace("//emphora@", f"//{role}@"))


@pytest.mark.parametrize("in_turn", [0, 1])
def test_a_backup_needs_a_session_and_a_restore_does_not(pooler, db, db_url, tmp_path, in_turn):
    file = tmp_path / "backup.sql.gz"
    store(db, recording("We saw it."))
    with pooler("session", url=db_url) as url:
        database.backup(file, url)
    with pooler(in_turn=in_turn) as url:
        assert_clean(url)
        database.restore(file, url)
        with corpus.open(url) as copy:
            assert copy.stats() == db.stats()
        with pytest.raises(EmphoraError, match="session mode"):
            database.backup(tmp_path / "second.sql.gz", url)
        assert_clean(url)


def test_statement_pooling_is_refused(pooler):
    with (
        pooler("statement") as url,
        pytest.raises(EmphoraError, match="Use a pool in transaction or session"),
    ):
        corpus.open(url)
