"""Measure what an hour of audio costs in each process and on disk, and work out what 60,000 hours need.

    EMPHORA_DATA=... python benchmarks/scale.py [rates] [growth] [planning]

rates     ingest and measure the audiobooks, in the local pool and on a Dask cluster on this machine
growth    store their alignments again and again under new titles, to see whether a larger corpus is slower
planning  pair, hash and look up many small files, and stop before aligning them
"""

import gc
import logging
import os
import pickle
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from distributed import SubprocessCluster

import corpus
from corpus import database
from corpus.align.recording import align_recording
from corpus.db.connection import scalar
from corpus.formats.texts import read_document
from corpus.ingest.aligning import warm_up
from corpus.ingest.store import Store
from corpus.ingest.transfer import pack, unpack
from corpus.records.passages import Book, Passage, Recording
from corpus.support.jobs.pool import run_jobs
from corpus.text.lexicon import Lexicon

BOOKS = Path(os.environ["EMPHORA_DATA"]).resolve() / "audiobooks"
TARGET_HOURS = 60_000
COPIES = 40
WORKERS = 2
_STORED = """
    select sum(duration_s order by passage_id) / 3600 as hours, sum(words) as words, count(*) as passages,
        (select count(*) from sentences) as sentences,
        (select md5(string_agg(w::text, '' order by w::text)) from words as w) as hash
    from passages
"""


@contextmanager
def new_corpus():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        try:
            with corpus.open(Path(folder, "db")) as db:
                yield db
        finally:
            database.stop(Path(folder, "db"))


def cpu_s(processes):
    """With that of their children that have ended."""
    total = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def counters(db):
    own, backend = psutil.Process(), psutil.Process(db.connection.info.backend_pid)
    others = [each for each in own.children(recursive=True) if "postgres" not in each.name()]
    return {
        "wall s": time.perf_counter(),
        "workers s": cpu_s(others) + sum(own.cpu_times()[2:4]),
        "command s": time.process_time(),
        "PostgreSQL s": cpu_s([backend]),
        "database MB": scalar(db.connection, "select pg_database_size(current_database())") / 1e6,
        "WAL MB": float(scalar(db.connection, "select pg_current_wal_insert_lsn() - '0/0'")) / 1e6,
    }


def cost(db, work):
    before = counters(db)
    work()
    return {name: after - before[name] for name, after in counters(db).items()}


def show(label, spent, hours):
    print(
        f"{label:<34}",
        ", ".join(f"{name} {amount / hours:.3f}" for name, amount in spent.items()),
        flush=True,
    )


def project(spent, hours):
    """The command and its server process take turns, so their times add up."""
    total = {name: amount / hours * TARGET_HOURS for name, amount in spent.items()}
    workers_s, storing_s = total["workers s"], total["command s"] + total["PostgreSQL s"]
    print(
        f"    {TARGET_HOURS:,} hours: {workers_s / 3600:.0f} core-hours in workers, "
        f"{storing_s / 3600:.1f} hours of storing, which {workers_s / storing_s:.0f} workers keep busy; "
        f"{total['database MB'] / 1000:.0f} GB, and WAL at {total['WAL MB'] / storing_s:.0f} MB/s"
    )


def ingest_and_measure(place, **where):
    """Returns the number of each thing stored, and a hash of the words."""
    with new_corpus() as db:
        costs = {"ingest": cost(db, partial(db.ingest, BOOKS, **where))}
        costs["measure"] = cost(db, partial(db.measure, **where))
        (stored,) = db.sql(_STORED).dicts()
    for step, spent in costs.items():
        show(f"{step}, {place}", spent, stored["hours"])
        project(spent, stored["hours"])
    return stored


def rates():
    print("Per hour of audio; seconds are of CPU, but for wall")
    warm_up()
    stored = ingest_and_measure("local", jobs=WORKERS)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}
    with SubprocessCluster(n_workers=1, threads_per_worker=WORKERS, **loopback) as dask:
        print("The words are equal:", ingest_and_measure("Dask", scheduler=dask.scheduler_address) == stored)
    counts = {name: stored[name] for name in ("words", "sentences", "passages")}
    counts["audio MB"] = sum(path.stat().st_size for path in BOOKS.glob("*/*.mp3")) / 1e6
    show(f"of {stored['hours']:.2f} hours", counts, stored["hours"])


def aligned(audio):
    document = read_document(audio.with_suffix(".txt"))
    passage = Passage(Book(""), audio.stem, audio.stem)
    return pickle.dumps(pack(Recording(passage, document, align_recording(audio, document, Lexicon())), ()))


def received(result):
    return unpack(pickle.loads(result))


def growth():
    """As the command does, it unpickles each result and stores it in a transaction of its own."""
    pickles = [result for _, result in run_jobs(aligned, sorted(BOOKS.glob("*/*.mp3")), WORKERS, warm_up)]
    hours = sum(received(each).alignment.duration_s for each in pickles) / 3600
    print(
        f"Storing alone, per hour of audio. A result is {sum(map(len, pickles)) / 1e6 / hours:.2f} MB an hour"
    )
    with new_corpus() as db, Store(db.connection, "copies", {}) as store:

        def add(copy, before=lambda: None):
            for recording in map(received, pickles):
                before()
                # A text of its own, as every real book has.
                document = replace(recording.document, text=f"{recording.document.text} {copy}")
                passage = replace(recording.passage, book=Book(f"Copy {copy}"))
                store.add([replace(recording, passage=passage, document=document)])

        costs = [cost(db, partial(add, copy)) for copy in range(COPIES)]
        for part in np.array_split(np.arange(COPIES), 4):
            spent = {
                name: sum(costs[copy][name] for copy in part) for name in costs[0] if name != "workers s"
            }
            show(f"hours {part[0] * hours:.0f} to {(part[-1] + 1) * hours:.0f}", spent, len(part) * hours)
        # In a huge index few pages change twice between checkpoints, and a first change logs the whole page.
        cold = cost(db, partial(add, COPIES, lambda: db.connection.execute("checkpoint")))
        show("a checkpoint before each passage", {"WAL MB": cold["WAL MB"]}, hours)
        index_mb = scalar(db.connection, "select pg_relation_size('store.word_lowercase_idx')") / 1e6
        show("the index of spellings", {"MB": index_mb}, (COPIES + 1) * hours)
        for scope in ("sentence", "speaker"):
            spent = cost(db, partial(db.label, f"by-{scope}", scope=scope, stop_words="none"))
            show(f"label --scope {scope}", spent, (COPIES + 1) * hours)


class Planned(Exception):
    pass


def plan(count):
    def stop(done, total):
        assert total == count
        raise Planned(psutil.Process().memory_info().rss)

    with tempfile.TemporaryDirectory() as folder, new_corpus() as db:
        for number in range(count):
            (book := Path(folder, str(number // 50))).mkdir(exist_ok=True)
            for suffix in ("mp3", "txt"):
                (book / f"{number % 50}.{suffix}").write_text(str(number))
        memory, started = psutil.Process().memory_info().rss, time.process_time()
        try:
            db.ingest(folder, progress=stop)
        except Planned as planned:
            each_ms, each_kb = (
                (time.process_time() - started) * 1e3 / count,
                (planned.args[0] - memory) / 1e3 / count,
            )
            print(
                f"planning {count:,} recordings: {each_ms:.2f} ms and {each_kb:.1f} kB each, in the command"
            )


def planning():
    for count in (5_000, 50_000):
        plan(count)


if __name__ == "__main__":
    gc.set_threshold(100_000)  # as the command has it
    for part in sys.argv[1:] or ("rates", "growth", "planning"):
        {"rates": rates, "growth": growth, "planning": planning}[part]()
