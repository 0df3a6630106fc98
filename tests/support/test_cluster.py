"""`--scheduler`, against a real Dask scheduler and workers."""

import fcntl
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dask_cluster
import pytest
from dask_cluster import is_running, job, wait_for
from made_up import column, drop_measures
from tones import write_opening, write_take

import corpus
from corpus.errors import EmphoraError
from corpus.ingest.demo import RECORDINGS
from corpus.support.jobs.choice import open_workers
from corpus.support.jobs.pool import run_batches, run_jobs

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def address():
    """One worker of two threads, under a nanny as `dask worker` starts it."""
    with dask_cluster.cluster() as cluster:
        cluster.add_worker(threads=2, nanny=True)
        yield cluster.address


@pytest.fixture
def cluster():
    with dask_cluster.cluster() as made:
        yield made


def run(address, tasks, jobs=None):
    with open_workers(jobs, address) as workers:
        return [result for _, result in run_jobs(job, tasks, workers)]


def pids(folder):
    return [int(path.name) for path in folder.iterdir()]


def test_an_import_gives_the_same_rows_on_a_cluster(address, new_database, tmp_path):
    write_opening(tmp_path / "a.wav")
    (tmp_path / "a.ctm").write_text("a 1 0.2 0.3 the\na 1 0.5 0.4 ferry")
    (tmp_path / "bad.ctm").write_text("b 1 zero 1 broken")

    def rows(**options):
        with new_database() as url, corpus.open(url) as db:
            return db.import_alignments(tmp_path, **options).rows().rows, db.sql(
                "select * from words order by words"
            ).rows

    report, words = rows(scheduler=address)
    assert len(words) == 2 and (report, words) == rows(jobs=1)


def test_the_rows_equal_a_local_runs_though_a_worker_is_killed(cluster, new_database, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    book = Path(shutil.copytree(RECORDINGS, "book"))
    for number in range(2):
        (book / str(number)).mkdir()  # the clips of one folder would be a single task
        for file in RECORDINGS.glob("*.opus"):
            write_take(file, book / f"{number}/{number}-{file.stem}.wav", number)
    (book / "broken.mp3").write_text("no sound here")
    (book / "broken.txt").write_text("Nothing is said.")
    Path("names.dict").write_text("alder AE L D ER\n")

    def rows(progress=None, **options):
        with new_database() as url, corpus.open(url) as db:
            report = db.ingest(book, lexicon="names.dict", progress=progress, **options)
            measured = db.measure(**options)
            views = ("words", "sentences", "passages", "books", "phones")
            stored = [db.sql(f"select * from {view} order by {view}").rows for view in views]
            assert column(db, "select count(distinct passage) from words where f0_mean_st is not null") == [6]
            return report.rows().rows, measured.outcomes, stored

    def kill_after_the_first(done, total):
        if 0 < done < total and victim.poll() is None:
            victim.kill()
            victim.wait()
            cluster.add_worker(threads=2)

    victim = cluster.add_worker()
    assert rows(kill_after_the_first, scheduler=cluster.address) == rows(jobs=1)
    assert victim.poll() == -signal.SIGKILL


def test_work_waits_for_workers_spreads_as_they_join_and_outlives_one(cluster, tmp_path, caplog):
    with ThreadPoolExecutor(1) as thread:
        results = thread.submit(run, cluster.address, [("meet", tmp_path, 4)] * 3)
        try:
            wait_for(lambda: "Waiting for workers" in caplog.text)
            victim = cluster.add_worker()
            (first,) = wait_for(lambda: pids(tmp_path))
            victim.kill()
            wait_for(lambda: not is_running(first))
            cluster.add_worker(threads=3)
            # Its three threads are in the job at once, and yet each has a random state of its own.
            assert results.result(180) == [random.Random(1).random()] * 3
        finally:
            cluster.scheduler.kill()


def test_jobs_limits_the_tasks_at_once(address, tmp_path):
    run(address, [("meet", tmp_path, 1)] * 6, jobs=1)
    assert len(pids(tmp_path)) == 1


def test_a_file_that_kills_its_process_fails_alone(address):
    with open_workers(None, address) as workers:
        (batch,) = run_batches(job, [[1, "die", 2, "bug"]], workers)
    one, died, two, bug = (result for _, result in batch)
    assert (one, two) == (2, 4) and "died on this file" in str(died) and "IndexError" in str(bug)


def test_a_file_that_kills_every_worker_that_it_meets_fails_alone(monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0")  # else four die in each try
    with dask_cluster.cluster() as cluster:
        cluster.add_worker(nanny=True)
        died, *others = run(cluster.address, ["kill the worker", 1, 2])
    assert "died on this file" in str(died) and others == [2, 4]


def test_equal_tasks_are_done_anew_and_in_the_commands_folder(address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with open_workers(None, address) as workers:
        for text in ("before", "after"):
            Path("file").write_text(text)
            assert [read for _, read in run_jobs(job, [Path("file")] * 2, workers)] == [text, text]
    assert "No such file" in str(run(address, [Path("nowhere")])[0])


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_files_that_the_workers_cannot_see_are_not_taken_for_lost(address, db, emphora):
    opened = os.open(RECORDINGS, os.O_RDONLY)
    own = fcntl.fcntl(opened, fcntl.F_DUPFD, 200)
    try:
        hidden = f"/proc/self/fd/{own}/1-the-ferry.opus"  # a path that only this process and its forks have
        refused = emphora("ingest", hidden, "--scheduler", address)
        assert refused.code == 1 and f"cannot reach {hidden}" in refused.err
        assert db.ingest(hidden).ok
        drop_measures(db)
        refused = emphora("measure", "--allow-missing-audio", "--scheduler", address)
        assert refused.code == 1 and f"cannot reach {hidden}" in refused.err
        assert column(db, "select count(*) from runs where kind = 'measure'") == [0]
    finally:
        os.close(own)
        os.close(opened)


def test_a_worker_with_other_code_or_none_is_refused(cluster, db, emphora, tmp_path):
    for package in ("corpus", "training"):
        source = Path(corpus.__file__).parents[1] / package
        shutil.copytree(source, tmp_path / package, ignore=shutil.ignore_patterns("*.nb?"))
    with (tmp_path / "corpus/align/trust.py").open("a") as file:
        file.write("CHANGED = True\n")
    other = cluster.add_worker(first_on_path=tmp_path)
    refused = emphora("ingest", RECORDINGS, "--scheduler", cluster.address)
    assert refused.code == 1 and "has Emphora" in refused.err and "and this command" in refused.err
    other.kill()

    cluster.add_worker("--preload", "import sys; sys.modules['corpus'] = None")
    refused = emphora("ingest", RECORDINGS, "--scheduler", cluster.address)
    assert refused.code == 1 and "has no Emphora" in refused.err
    assert column(db, "select count(*) from runs") == [0]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_work_ends_with_the_command(address, tmp_path, how):
    script = f"""
from pathlib import Path
from dask_cluster import job
from corpus.support.jobs.choice import open_workers
from corpus.support.jobs.pool import run_jobs
with open_workers(None, {address!r}) as workers:
    list(run_jobs(job, [("meet", Path({str(tmp_path)!r}), 99)] * 9, workers))
"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=Path(__file__).parents[1]) as command:
        try:
            wait_for(lambda: len(pids(tmp_path)) == 2)
        finally:
            command.send_signal(how)
    wait_for(lambda: not any(map(is_running, pids(tmp_path))))
    assert run(address, [1, 2, 3]) == [2, 4, 6]


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_scheduler_that_dies_is_named(cluster, tmp_path, caplog, how):
    cluster.add_worker()
    with ThreadPoolExecutor(1) as thread:
        results = thread.submit(run, cluster.address, [("meet", tmp_path, 99)])
        try:
            (child,) = wait_for(lambda: pids(tmp_path))
        finally:
            cluster.scheduler.send_signal(how)
        with pytest.raises(EmphoraError, match=f"scheduler at {cluster.address} has gone"):
            results.result(180)
    wait_for(lambda: not is_running(child))
    assert "Traceback" not in caplog.text


def test_a_wrong_address_or_a_missing_extra_is_named(db, emphora, monkeypatch):
    monkeypatch.setattr("corpus.support.jobs.cluster._CONNECT_S", 0.5)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        refused = emphora("measure", "--scheduler", address)
        assert refused.code == 1 and f"no Dask scheduler answers at {address}" in refused.err
        deaf.listen()  # and says nothing, as a dashboard does
        assert "no Dask scheduler answers" in emphora("measure", "--scheduler", address).err
        assert [emphora("measure", "--scheduler", bad).code for bad in ("", "8786", f"htp://{address}")] == [
            2
        ] * 3
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert "[dask]" in emphora("ingest", RECORDINGS, "--scheduler", address).err
