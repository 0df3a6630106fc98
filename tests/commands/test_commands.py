import csv
import re
import subprocess
import sys
from pathlib import Path

import pytest
from made_up import column, recording, store

from corpus.records.passages import Book

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        ("--help", "psycopg numpy rich"),
        ("search [emphatic] --count", "sqlalchemy alembic numpy numba pyarrow"),
    ],
)
def test_heavy_imports_wait_until_needed(db_url, program, arguments, unwanted):
    command = [sys.executable, "-X", "importtime", program, *arguments.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not {line.split()[-1] for line in log.splitlines()} & set(unwanted.split())


def test_version(emphora):
    assert re.fullmatch(r"emphora \d\S+\n", emphora("--version").out)


@pytest.mark.parametrize("place", range(3))
def test_db_may_stand_anywhere(db_url, emphora, monkeypatch, place):
    monkeypatch.setenv("EMPHORA_DB", "/dev/null/elsewhere")
    words = ["runs", "list"]
    assert emphora(*words[:place], "--db", db_url, *words[place:], "--format", "json").rows == []


@pytest.mark.parametrize(
    "url", ["postgresql://ann:sesame@/db?host={}", "postgresql://ann:sesame%zz@/db?host={}"]
)
def test_a_bad_url_is_reported_without_its_password(emphora, tmp_path, url):
    failed = emphora("stats", "--db", url.format(tmp_path))
    assert (failed.code, "sesame" in failed.err) == (1, False)
    assert len(failed.err.splitlines()) <= 2


def test_sql_changes_nothing(db, emphora, open_folder):
    store(db, recording("Keep me."))
    open_folder.chmod(0o777)
    attempts = [
        "update store.book set title = 'x'",
        "with gone as (update store.book set title = 'x' returning 1) select * from gone",
        "select 1; commit; update store.book set title = 'x'",
        "explain analyze update store.book set title = 'x'",
        "select * into copied from books",
        "select setval('store.book_id_seq', 1)",
        f"/* c */ copy (select 1) to '{open_folder}/out'",
        f"select lo_export(lo_create(0), '{open_folder}/out')",
    ]
    for attempt in attempts:
        refused = emphora("sql", attempt)
        assert (refused.code, refused.out, len(refused.err.splitlines()) <= 2) == (1, "", True), attempt
    assert (column(db, "select book from books"), list(open_folder.iterdir())) == (["Tales"], [])


def test_sql_formats(db_url, emphora):
    query = """-- a remark
        select '=1+1' as a, '-' as b, -2 as c, avg(2), avg(1.5),
        null as d, 'NaN'::float as e, '[red]5%' as f;"""
    assert emphora("sql", query, "--format", "json").rows == [
        {"a": "=1+1", "b": "-", "c": -2, "avg": 2, "avg_2": 1.5, "d": None, "e": None, "f": "[red]5%"}
    ]
    assert list(csv.reader(emphora("sql", query, "--format", "csv").out.splitlines()))[1][:3] == [
        "'=1+1",
        "-",
        "-2",
    ]
    assert "[red]5%" in emphora("sql", query).out
    assert "\x1b" not in emphora("sql", r"select e'\x1b[2J'").out
    assert emphora("sql", "select word, level from words", "--format", "csv").out == "word,level\n"


def test_a_mistake_in_sql_is_named(db_url, emphora):
    failed = emphora("sql", "select wrod from words")
    assert (failed.code, "wrod" in failed.err, "words.word" in failed.err) == (1, True, True)
    assert "no run named 'x'" in emphora("sql", "select 1", "--run", "x").err


def test_rows_stream_and_a_closed_pipe_ends_them_quietly(db_url, program):
    endless = [program, "sql", "select generate_series(1, 1e15::bigint) as n", "--format", "csv"]
    with subprocess.Popen(endless, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.read(4) == b"n\n1\n"
        process.stdout.close()
        assert (process.wait(20), process.stderr.read()) == (141, b"")


def test_results_as_arrow_and_pandas(db):
    result = db.sql("select avg(n) as mean, %s::text as word from generate_series(1, 2) as n", ["a"])
    assert result.to_arrow().to_pylist() == [{"mean": 1.5, "word": "a"}]
    assert result.to_pandas()["mean"].dtype == float
    assert db.sql("select word from words").to_arrow().column_names == ["word"]


@pytest.mark.parametrize("revisions", [0, 9])
def test_stats_count_what_was_spoken_in_the_runs_shown(db, emphora, revisions):
    for number in range(revisions):
        store(db, recording(f"An earlier text, number {number}."))
    store(db, recording("Heading. The cat saw the dog.", statuses={0: "unspoken", 2: "doubtful"}))
    [found] = emphora("stats", "--format", "json").rows
    expected = {
        "authors": 1,
        "books": 1,
        "genres": 1,
        "passages": 1,
        "sentences": 1,
        "words": 5,
        "vocabulary": 4,
    }
    assert found.items() >= expected.items()


def test_show_puts_levels_under_the_words(db, emphora):
    seconds, statuses = [0.1, 0.1, 0.4], {3: "doubtful", 4: "unspoken"}
    store(db, recording("I saw [red] whales, sir.", seconds, statuses=statuses, unmatched=[(5, 7)]))
    assert emphora("show", "one").out.splitlines()[-4:] == [
        "0:00.0   I saw [*red*] whales, ~sir~.",
        "         2 2    30     ?",
        "",
        "0:05.0   [2.0 s of speech not in the text]",
    ]
    assert [word["level"] for word in emphora("show", "one", "--format", "json").rows] == [
        2,
        2,
        30,
        None,
        None,
    ]


def test_show_asks_which_book_is_meant(db, emphora):
    store(db, recording("First."), recording("Second.", book=Book("More")))
    assert "--book" in emphora("show", "one").err
    assert "Second" in emphora("show", "More/one").out == emphora("show", "one", "--book", "more").out
    assert emphora("show", "two").code == 1
