"""A real Dask scheduler and workers on loopback, each a process, and a job that they can import."""

import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

# Dask serves HTTP even with no dashboard, by default on every interface.
_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


def is_running(pid):
    import psutil

    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


class Cluster:
    """Its processes work in a folder of their own, and know of no corpus."""

    def __init__(self, folder):
        self._folder, self.processes = folder, []

    def start_scheduler(self):
        file = self._folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self, *options, threads=1, nanny=False, first_on_path=None):
        kind = ("--nthreads", threads, "--nanny" if nanny else "--no-nanny")
        return self._start("worker", self.address, *kind, *options, first_on_path=first_on_path)

    def _start(self, program, *arguments, first_on_path=None):
        path = (first_on_path, Path(__file__).parent, os.environ.get("PYTHONPATH"))
        own = {"PYTHONPATH": os.pathsep.join(map(str, filter(None, path))), "EMPHORA_DB": "/dev/null/none"}
        own |= {
            "DASK_TEMPORARY_DIRECTORY": str(self._folder),
            "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
        }
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *_LOOPBACK, *map(str, arguments)]
        with (self._folder / "log").open("a") as log:
            process = subprocess.Popen(
                command,
                cwd=self._folder,
                env=os.environ | own,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.processes.append(process)
        return process


@contextmanager
def cluster():
    """With no workers yet."""
    with tempfile.TemporaryDirectory(prefix="emphora-dask-", ignore_cleanup_errors=True) as folder:
        made = Cluster(Path(folder))
        try:
            made.start_scheduler()
            yield made
        finally:
            for process in made.processes:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
                    process.wait()


def job(task):
    match task:
        case "die":
            os.kill(os.getpid(), signal.SIGKILL)
        case "kill the worker":
            os.kill(os.getppid(), signal.SIGKILL)
            time.sleep(600)
        case "bug":
            return [][1]
        case ("meet", folder, count):
            # Seeded before the others arrive, and drawn from after they have.
            random.seed(1)
            (folder / str(os.getpid())).touch()
            wait_for(lambda: len(list(folder.iterdir())) >= count)
            return random.random()
        case Path():
            return task.read_text()
    return task * 2
