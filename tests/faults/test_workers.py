"""A worker that dies at the worst moment."""

import subprocess
import sys

import pytest

from corpus.support.jobs.pool import FORKS

_PROGRAM = """
import os, signal
from multiprocessing.connection import Connection
from corpus.support.jobs.pool import run_jobs

def send_a_pipeful_and_die(connection, message):
    os.write(connection.fileno(), message[:4096])
    os.kill(os.getpid(), signal.SIGKILL)

def job(task):
    if task == 1 and not os.path.exists("died"):
        open("died", "w").close()
        Connection._send = send_a_pipeful_and_die
    return bytes(1_000_000)

print(sum(len(result) for _, result in run_jobs(job, range(4), 2)))
"""


@pytest.mark.skipif(not FORKS, reason="a spawned worker cannot import the job")
def test_a_worker_that_dies_as_it_hands_over_a_large_result_hangs_nothing(tmp_path):
    done = subprocess.run([sys.executable, "-c", _PROGRAM], cwd=tmp_path, capture_output=True, timeout=120)
    assert (done.stdout, done.stderr) == (b"4000000\n", b"")
    assert (tmp_path / "died").exists()
