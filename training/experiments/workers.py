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
from training.tagger.devices import choose_device, count_gpus, parse_device
from training.tagger.settings import Settings

_LSTMS_PER_GPU = 8
_TRANSFORMER_BYTES = 5 << 30  # of RoBERTa in training


def choose_devices(name: str | None) -> tuple[str, ...]:
    """Return the devices that the workers share. On a machine with a GPU, only a worker may call this."""
    if (name or "cuda").lower() == "cuda" and (count := count_gpus()):
        return tuple(f"cuda:{number}" for number in range(count))
    return (str(choose_device(name)),)


def choose_workers(trials: Sequence[Settings], device: str | None, jobs: Jobs) -> Jobs:
    """Return the number of local workers, or else the cluster, which has its own size and GPUs."""
    if device is not None:
        parse_device(device)
    if not isinstance(jobs, int | None):
        return jobs
    return count_workers(trials, _workers_devices(device) if trials else ("cpu",), jobs)


def count_workers(trials: Sequence[Settings], devices: Sequence[str], jobs: int | None) -> int:
    """Return how many trials fit on the devices. A GPU takes several LSTMs, or one transformer."""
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
    if len(devices) == 1:
        return devices[0]
    # SLURM numbers each job's GPUs from 0, so only their UUIDs tell two jobs' GPUs apart.
    gpus = " ".join(str(torch.cuda.get_device_properties(device).uuid) for device in devices)
    return devices[_seat(os.getpid(), zlib.crc32(gpus.encode())) % len(devices)]


@cache
def _seat(_process: int, gpus: int) -> int:
    """Claim the lowest worker number that is free on these GPUs. Lock files do this for a cluster too."""
    for number in itertools.count():
        lock = Path(tempfile.gettempdir(), f"emphora-{os.getuid()}-gpus-{gpus:x}-{number}.lock")
        held = os.open(lock, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)  # until the process ends
        with suppress(BlockingIOError):
            fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        os.close(held)
    return number


def _workers_devices(name: str | None) -> tuple[str, ...]:
    """Ask a worker for the devices. A process that has looked for CUDA cannot fork one that uses it."""
    if not torch.cuda.device_count():  # this asks only the driver
        return choose_devices(name)
    ((_, found),) = run_jobs(_start_devices, [name], 1)
    if isinstance(found, EmphoraError):
        raise found
    return found


def _start_devices(name: str | None) -> tuple[str, ...]:
    try:
        if count_gpus():  # then PyTorch's optimisers start CUDA, even on the CPU
            torch.cuda.init()  # type: ignore[no-untyped-call]
    except RuntimeError as error:
        raise EmphoraError(
            f"the workers cannot start CUDA ({str(error).partition('.')[0]})\n"
            "Run the experiment in a new process, before anything else there has used CUDA or looked for it."
        ) from None
    return choose_devices(name)
