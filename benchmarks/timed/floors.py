"""What a piece of work needs at the least, done with no Emphora in the way.

Each runs in a process of its own on the corpus that `EMPHORA_DB` names. What it spends on imports counts.
One that has to prepare returns the seconds that count.
"""

import hashlib
import json
import os
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import psycopg

from corpus.db.server import resolve
from corpus.support.jobs.pool import worker_count

CONNECT = "import psycopg, sys; psycopg.connect(sys.argv[1]).execute('select')"
CORES = worker_count(None)


def _connect():
    return psycopg.connect(resolve(None), options="-c jit=off -c work_mem=128MB")


def _query(text):
    with _connect() as connection:
        connection.execute(text).fetchall()


def _files(path):
    return [each for each in sorted(Path(path).rglob("*")) or [Path(path)] if each.is_file()]


def scan():
    """One pass over the table of words."""
    _query("select count(word) from store.word")


def group():
    """The same, grouping by word."""
    _query("select word, avg(number) from store.word group by 1 order by 2 limit 10")


def fetch(rows):
    _query(f"select * from store.word limit {rows}")


def passage(passage_id):
    _query(
        "select word.* from store.word join store.block on block.id = block_id "
        f"join store.passage using (alignment_id) where passage.id = {passage_id}"
    )


def _copy_out(connection, table):
    with connection.cursor().copy(f"copy {table} to stdout (format binary)") as copy:
        return b"".join(copy)


def _copy_in(connection, table, data):
    connection.execute(f"create temporary table floor (like {table})")
    with connection.cursor().copy("copy floor from stdin (format binary)") as copy:
        copy.write(data)
    connection.execute("drop table floor")


def read_words():
    """COPY of the words to a client."""
    with _connect() as connection:
        _copy_out(connection, "store.word")


def copy_words():
    """The same, and back into a table with no index."""
    with _connect() as connection:
        _copy_in(connection, "store.word", _copy_out(connection, "store.word"))


def _decode_file(path):
    import av

    with av.open(path) as container:
        return sum(frame.samples for frame in container.decode(audio=0))


def decode(folder):
    """FFmpeg's decoding alone, on all cores: no resampling, and nothing done with the samples."""
    recordings = [path for path in _files(folder) if path.suffix in (".mp3", ".flac")]
    with ProcessPoolExecutor(CORES) as pool:
        list(pool.map(_decode_file, recordings, chunksize=1 + len(recordings) // 50))


def digest(folder):
    for path in _files(folder):
        hashlib.sha256(path.read_bytes())


def parse(path):
    """Split the files into lines, and COPY the lines into a table."""
    with _connect() as connection:
        connection.execute("create temporary table floor (line text)")
        with connection.cursor().copy("copy floor from stdin") as copy:
            for file in _files(path):
                for line in file.read_text().splitlines():
                    copy.write_row([line])


def _run(program, *arguments, **options):
    with _connect() as connection:
        [(folder,)] = connection.execute("select setting from pg_config where name = 'BINDIR'")
    subprocess.run([Path(folder, program), *arguments], capture_output=True, check=True, **options)


def create_server():
    """PostgreSQL's `initdb`."""
    owner = {"user": "postgres"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        _run("initdb", "data", cwd=folder, **owner)


def dump():
    """`pg_dump` as it comes. The file stays for `restore`."""
    _run("pg_dump", "--format=custom", "--file", _dump_file(), resolve(None))


def restore():
    """`initdb`, and `pg_restore` of that file on all cores."""
    if not _dump_file().exists():
        dump()
    with psycopg.connect(resolve(None), autocommit=True) as connection:
        connection.execute("drop database if exists floor")
        started = time.perf_counter()
        create_server()
        connection.execute("create database floor")
        target = psycopg.conninfo.make_conninfo(resolve(None), dbname="floor")
    _run("pg_restore", f"--jobs={CORES}", "--dbname", target, _dump_file())
    return time.perf_counter() - started


def _dump_file():
    return Path(f"{psycopg.conninfo.conninfo_to_dict(resolve(None))['dbname']}.dump")


def load_torch():
    import torch  # noqa: F401


def lstm(labelled):
    """An epoch of the textbook loop over the sentences that are trained on."""
    from types import SimpleNamespace

    from textbook import textbook_epoch

    records = [json.loads(line) for line in Path(labelled).read_text().splitlines()]
    sentences = [SimpleNamespace(tokens=each["tokens"], labels=each["keep"]) for each in records]
    words = sorted({token.lower() for each in sentences for token in each.tokens})
    textbook_epoch(sentences[: len(sentences) * 8 // 10], words, 32)


def trees(rows):
    """LightGBM's default hundred trees on as many rows of fifty random numbers."""
    import lightgbm
    import numpy as np

    features = np.random.default_rng(0).random((rows, 50))
    lightgbm.train({"objective": "binary", "verbose": -1}, lightgbm.Dataset(features, features[:, 0] > 0.9))
