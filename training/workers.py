"""How many trials run side by side, and on which device each."""

import multiprocessing
import os
from collections.abc import Sequence

import torch

from corpus.errors import EmphoraError
from corpus.intake.pool import run_jobs, worker_count
from training.settings import Settings
from training.tagger import choose_device

_LSTMS_PER_GPU = 8
_TRANSFORMER_BYTES = 5 << 30  # of RoBERTa in training


def choose_devices(name: str | None) -> tuple[str, ...]:
    # Counting GPUs does not start CUDA, which would be of no use to a forked worker.
    gpus = tuple(f"cuda:{number}" for number in range(torch.cuda.device_count()))
    return gpus if gpus and (name or "cuda").lower() == "cuda" else (str(choose_device(name or "cpu")),)


def count_workers(trials: Sequence[Settings], devices: Sequence[str], jobs: int | None) -> int:
    """An LSTM leaves a GPU mostly idle, so each GPU takes several. A transformer fills one."""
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


def own_device(devices: Sequence[str]) -> str:
    """A worker keeps to one, since it holds memory on every GPU that it has used."""
    number = multiprocessing.current_process().name.rpartition("-")[2]  # a pool's workers count up
    return devices[int(number) % len(devices)]


def _start_cuda(_: None) -> None:
    try:
        torch.cuda.init()  # type: ignore[no-untyped-call]
    except RuntimeError as error:
        raise EmphoraError(
            f"the workers cannot start CUDA ({str(error).partition('.')[0]})\n"
            "Run the experiment in a new process, before anything else there has used CUDA or looked for it."
        ) from None
