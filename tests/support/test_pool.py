import gc
import multiprocessing
import os
import signal
import time
from contextlib import closing

import numpy  # noqa: F401 (loads the BLAS whose threads are counted)
import pytest
from threadpoolctl import threadpool_info

from corpus.errors import EmphoraError
from corpus.support.jobs.pool import FORKS, in_batches, run_batches, run_jobs

pytestmark = pytest.mark.skipif(not FORKS, reason="a spawned worker cannot import a test module")


def job(task):
    match task:
        case "die":
            os.kill(os.getpid(), signal.SIGKILL)
        case "refuse":
            raise EmphoraError("not this one")
        case "bug":
            return [][1]
        case "hang":
            time.sleep(600)
        case "slow":
            time.sleep(0.3)
        case "collect":
            return gc.collect()
        case "threads":
            return {library["num_threads"] for library in threadpool_info()}
    return task * 2


def test_a_failure_or_a_death_costs_only_its_own_task():
    results = list(run_jobs(job, [1, "die", 2, "refuse", 3, "bug", *range(4, 12), "die"], 2))
    assert sorted(result for _, result in results if isinstance(result, int)) == list(range(2, 24, 2))
    failures = sorted((task, str(result)) for task, result in results if isinstance(result, EmphoraError))
    assert [task for task, _ in failures] == ["bug", "die", "die", "refuse"]
    assert "IndexError" in failures[0][1] and "died" in failures[1][1] and failures[3][1] == "not this one"


def test_results_come_in_the_order_of_the_tasks():
    assert list(run_jobs(job, ["slow", 1, 2], 2)) == [("slow", "slowslow"), (1, 2), (2, 4)]


def test_small_tasks_travel_together_and_still_fail_alone():
    batches = in_batches([9, 1, "die", 2, 3, 4], lambda task: 1 if task == "die" else task, 7)
    assert batches == [[9], [1, "die", 2, 3], [4]]
    ended = [[result for _, result in batch] for batch in run_batches(job, batches, 2)]
    assert "died" in str(ended[1].pop(1)) and ended == [[18], [2, 4, 6], [8]]


def test_results_do_not_pile_up_behind_a_slow_task(tmp_path, monkeypatch):
    monkeypatch.setattr("corpus.support.jobs.pool._AHEAD", 3)

    def count_those_ahead(task):
        if task:
            return (tmp_path / str(task)).touch()
        while not (tmp_path / "6").exists():
            time.sleep(0.01)
        time.sleep(0.2)
        return len(list(tmp_path.iterdir()))

    assert dict(run_jobs(count_those_ahead, range(50), 2))[0] == 6


def test_giving_up_ends_busy_workers():
    with closing(run_jobs(job, [1, "hang", "hang"], 2)) as results:
        assert next(results) == (1, 2)
    assert not multiprocessing.active_children()


def test_workers_compute_on_one_thread():
    assert list(run_jobs(job, ["threads"], 1)) == [("threads", {1})]


def test_workers_leave_the_parents_garbage_alone():
    class FatalInAWorker:
        def __del__(self, parent=os.getpid()):  # noqa: B008
            if os.getpid() != parent:
                os._exit(1)

    garbage = FatalInAWorker()
    garbage.cycle = garbage
    gc.collect()
    del garbage
    [(_, collected)] = run_jobs(job, ["collect"], 1)
    assert isinstance(collected, int)


def test_nothing_is_warmed_up_for_no_work():
    assert list(run_jobs(job, [], 2, warm_up=pytest.fail)) == []
