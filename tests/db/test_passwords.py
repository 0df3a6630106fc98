"""A server that really asks for a password, and everywhere that the password might end up."""

import gzip
import subprocess
import time
import traceback
from pathlib import Path
from urllib.parse import quote

import psutil
import psycopg
import pytest
from made_up import recording, store

import corpus
import training
from corpus import EmphoraError, database
from corpus.db.server import locate, resolve

# Every piece of it between two marks has this in it, so that no part can leak unseen.
MARK = "sesame"
PASSWORD = f"{MARK}1@{MARK}2/{MARK}3 {MARK}4&%"
ENCODED = quote(PASSWORD, safe="")


@pytest.fixture(scope="module")
def server(module_folder):
    url = resolve(module_folder / "db")
    cluster = locate(module_folder / "db")
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"alter role emphora password '{PASSWORD}'")
        connection.execute("create database second")
    (cluster.data / "pg_hba.conf").write_text("local all all scram-sha-256\n")
    database.stop(cluster.folder)
    resolve(cluster.folder)
    return cluster


@pytest.fixture(scope="module")
def spell(server):
    found = server.pid_file()
    parts = {
        "host": quote(str(found.socket_folder), safe=""),
        "folder": found.socket_folder,
        "port": found.port,
    }
    parts |= {"at": "{host}:{port}".format(**parts), "good": ENCODED, "raw": PASSWORD, "bad": MARK}
    return lambda template: template.format(**parts)


@pytest.fixture(scope="module")
def url(spell):
    return spell("postgresql://emphora:{good}@{at}/emphora")


ACCEPTED = [
    "postgresql://emphora:{good}@{at}/emphora",
    " POSTGRES+psycopg://emphora:{good}@/emphora?host={folder}&port={port}",
    "postgresql://emphora@{at}/emphora?password={good}&application_name=x",
    "postgresql://{at}/emphora?user=emphora&%70assword={good}&sslpassword={bad}",
]
REFUSED = [
    "postgresql://emphora:{bad}@{at}/emphora",
    "postgresql://emphora:{good}@{at}/absent",
    "postgresql://emphora:{good}@{host}:1/emphora",
    "postgresql://emphora:{good}@{at}/emphora?sslmode=perhaps",
    "postgresql://emphora:{good}@{at}/emphora?connect_timeout=soon",
    "postgresql://emphora:{good}@{at}/emphora?unknown=1",
    "postgresql://emphora:{raw}@{at}/emphora",
    "postgresql://emphora:{bad}@{bad}@{at}/emphora",
    "postgresql://emphora:{bad}/{bad}@{at}/emphora",
    "postgresql://{host}:1/{bad}@{at}/emphora",
    "postgresql://emphora:{bad}%zz@{at}/emphora",
    "postgresql://emphora:{bad}%ff@{at}/emphora",
    "postgresql://emphora:{bad}%00@{at}/emphora",
    "postgresql://emphora:{bad}\udcff@{at}/emphora",
    "postgresql://emphora:{bad}@[{at}/emphora",
    "postgresql://emphora%3A{bad}@{at}/emphora",
    "postgresql://{host}:{bad}/emphora",
    "postgresql://emphora@{at}/emphora?password={bad}&{bad}",
    "postgresql://emphora@{at}/emphora?PASSWORD={bad}",
    "postgresql://emphora@{at}/emphora&password={bad}",
    "postgresql://emphora@{at}/emphora;password={bad}",
    "postgresql://emphora@{at}/emphora%3Fpassword%3D{bad}",
    "postgresql://emphora@/emphora?host={folder}?password={bad}",
    "postgresql://emphora@{at}/emphora?dbname=postgresql://emphora:{bad}@{at}",
    "host={folder} port={port} password={bad}",
    "sslmode=disable password = '{bad}' host={folder}",
    "Server={folder};Pwd={bad}",
    '"postgresql://emphora:{bad}@{at}/emphora"',
    "jdbc:postgresql://{at}/emphora?password={bad}",
    "postgresql//emphora:{bad}@{at}/emphora",
    "emphora:{bad}/{bad}@{at}/emphora",
    "postgresql%3A%2F%2Femphora%3A{bad}%40{at}",
]


@pytest.mark.parametrize("spelling", ACCEPTED)
def test_the_address_is_shown_without_its_password(spell, spelling, emphora, monkeypatch):
    status, shown = (emphora("db", command, "--db", spell(spelling)) for command in ("status", "url"))
    assert (status.code, shown.code) == (0, 0)
    assert MARK not in repr((status, shown))
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    psycopg.connect(shown.out.strip()).close()


@pytest.mark.parametrize("spelling", REFUSED)
def test_no_refusal_shows_a_password(server, spell, spelling, emphora, open_folder, monkeypatch):
    monkeypatch.chdir(open_folder)
    monkeypatch.setenv("EMPHORA_DEBUG", "1")
    address = spell(spelling)
    for call in (corpus.open, database.status, lambda db: database.backup("backup", db)):
        with pytest.raises(EmphoraError) as refusal:
            call(address)
        assert MARK not in "".join(traceback.format_exception(refusal.value))
    refused = emphora("stats", "--db", address)
    assert refused.code and MARK not in repr(refused)
    assert MARK not in server.log.read_text(errors="replace")
    assert not list(open_folder.iterdir())


def test_a_url_in_the_wrong_place_is_not_repeated(url, emphora, open_folder, monkeypatch):
    monkeypatch.chdir(open_folder)
    slips = [["stats", url], [url], ["db", "backup", url], ["ingest", ".", f"--source={url}"]]
    for arguments in (*slips, ["stats", f"user=emphora password={MARK}"]):
        refused = emphora(*arguments)
        assert refused.code == 2 and "--db" in refused.err and MARK not in refused.err
    with pytest.raises(EmphoraError) as refusal:
        corpus.open(Path(url))
    assert MARK not in str(refusal.value) and not list(open_folder.iterdir())


def family(pid):
    parent = psutil.Process(pid)
    try:
        return [" ".join(each.cmdline()) for each in (parent, *parent.children())]
    except psutil.NoSuchProcess:
        return []


def test_no_argument_list_shows_it_during_a_backup(url, spell, program, tmp_path):
    with corpus.open(url) as db, db.connection.transaction():
        db.connection.execute("lock store.trial")
        running = subprocess.Popen([program, "--db", "unused", "db", "backup", tmp_path / "b", f"--db={url}"])
        deadline = time.monotonic() + 120
        while "--dbname" not in "".join(processes := family(running.pid)):
            assert running.poll() is None and time.monotonic() < deadline
            time.sleep(0.1)
    assert running.wait() == 0
    assert len(processes) == 2 and MARK not in "".join(processes)
    database.restore(tmp_path / "b", spell("postgresql://emphora@{at}/second?password={good}"))


def test_nothing_that_is_stored_or_served_holds_it(server, url, tmp_path):
    from corpus.web.app import create_app
    from corpus.web.context import Connections, ExplorerSettings

    with corpus.open(url) as db:
        store(db, *(recording(f"We saw {n} very big whales. " * 3, [0.1, 0.5], name=n) for n in "abcdefghij"))
        db.create_dataset("all").export(tmp_path / "export", "jsonl")
    training.train("emphasis", "all", tmp_path / "model", db=url, width=4, vectors="none", epochs=1)
    recipe = tmp_path / "trial.toml"
    recipe.write_text(
        'task = "emphasis"\nseeds = 1\ndatasets = ["all"]\nmodels = ["lstm"]\n'
        'settings = { epochs = 1, width = 4, vectors = "none" }\n'
    )
    training.run_experiment(recipe, out=tmp_path / "experiment", db=url, jobs=1)

    connections = Connections(url)
    browser = create_app(ExplorerSettings(training.load_labeller, url), connections, "key").test_client()
    pages = ["/?", "/runs?", "/models?", "/corrections?", "/search?sql=select 1", "/search?sql=select no"]
    answers = [browser.get(f"{page}&token=key") for page in pages]
    connections.close()
    assert [answer.status_code for answer in answers[:5]] == [200] * 5

    database.backup(tmp_path / "backup", url)
    written = [path.read_bytes() for path in (server.log, *tmp_path.rglob("*")) if path.is_file()]
    written += [gzip.decompress((tmp_path / "backup").read_bytes()), *(answer.data for answer in answers)]
    assert not [each for each in written if MARK.encode() in each]
