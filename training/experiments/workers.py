"""Decide how many trials run at once, and which device each one uses."""

import fcntl
import itertools
import os
import tempfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import torch

from corpus.errors import EmphoraError
from corpus.support.jobs.pool import Jobs, Unreadable, run_jobs, worker_count
from training.tagger.network import choose_device
from training.tagger.settings import Settings

_LSTMS_PER_GPU = 8
_TRANSFORMER_BYTES = 5 << 30  # of RoBERTa in training


def choose_devices(name: str | None) -> tuple[str, ...]:
    # Counting GPUs does not start CUDA, which would be of no use to a forked worker.
    gpus = tuple(f"cuda:{number}" for number in range(torch.cuda.device_count()))
    return gpus if gpus and (name or "cuda").lower() == "cuda" else (str(choose_device(name or "cpu")),)


def choose_workers(trials: Sequence[Settings], device: str | None, jobs: Jobs) -> Jobs:
    """Return the number of local workers, or else the cluster, which has its own size and GPUs."""
    return count_workers(trials, choose_devices(device), jobs) if isinstance(jobs, int | None) else jobs


def count_workers(trials: Sequence[Settings], devices: Sequence[str], jobs: int | None) -> int:
    """Return how many trials fit on the devices. A GPU takes several LSTMs, or one transformer."""
    # Even on the CPU, PyTorch's optimisers start CUDA where there is a GPU.
    if trials and torch.cuda.device_count():
        ((_, error),) = run_jobs(_start_cuda, [None], 1)
        if error:
            raise error
    if jobs is not None:
        return worker_count(jobs)
    most, large = worker_count(None), any(each.model == "transformer" for each in trials)
    if "cpu" not in devices:
        return min(most, len(devices) * (1 if large else _LSTMS_PER_GPU))
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min(most, max(memory // _TRANSFORMER_BYTES, 1)) if large else most


def begin_trial(folder: Path, device: str | None) -> str:
    """Check that this worker can write to the command's `folder`, and return the device it should use."""
    if not os.access(folder, os.W_OK):
        raise Unreadable(f"{folder}: cannot write there", str(folder))
    torch.set_num_threads(1)  # so that no result depends on the number of workers
    return own_device(choose_devices(device))


def own_device(devices: Sequence[str]) -> str:
    """Return this worker's device. It keeps to one, because it holds memory on every GPU it has used."""
    return devices[_seat(os.getpid()) % len(devices)] if len(devices) > 1 else devices[0]


@cache
def _seat(_process: int) -> int:
    """Claim the lowest worker number that is free on these GPUs. Lock files do this for a cluster too."""
    gpus = zlib.crc32(os.environ.get("CUDA_VISIBLE_DEVICES", "").encode())
    for number in itertools.count():
        lock = Path(tempfile.gettempdir(), f"emphora-{os.getuid()}-gpus-{gpus:x}-{number}.lock")
        held = os.open(lock, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)  # until the process ends
        with suppress(BlockingIOError):
            fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        os.close(held)
    return number


def _start_cuda(_: None) -> None:
    try:
        torch.cuda.init()  # type: ignore[no-untyped-call]
    except RuntimeError as error:
        raise EmphoraError(
            f"the workers cannot start CUDA ({str(error).partition('.')[0]})\n"
            "Run the experiment in a new process, before anything else there has used CUDA or looked for it."
        ) from None
