"""Choose a device, and work on it safely."""

import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import torch

from corpus.errors import EmphoraError, UsageError

# Only CUDA's caching allocator raises OutOfMemoryError. The others raise a plain RuntimeError.
_HOST_IS_FULL = re.compile("can(no|')t allocate memory", re.IGNORECASE)
_GPU_IS_FULL = re.compile("out of memory|_ALLOC_FAILED")


def count_gpus() -> int:
    """Count the GPUs that CUDA can use. If there are any, workers forked afterwards cannot use them."""
    # The count alone comes from the driver, which also lists GPUs that it is too old to run CUDA on.
    listed = torch.cuda.device_count()
    return listed if listed and torch.cuda.is_available() else 0


def parse_device(name: str) -> torch.device:
    if not (found := re.fullmatch(r"cpu|mps|cuda(?::([0-9]{1,2}))?", name.lower())):
        raise UsageError(f"there is no device {name!r}; choose cpu, cuda, cuda:N or mps")
    return torch.device("cuda", int(found[1] or 0)) if "cuda" in found[0] else torch.device(found[0])


def choose_device(name: str | None = None) -> torch.device:
    if name is None:
        return torch.device("cuda" if count_gpus() else "cpu")
    device = parse_device(name)
    if device.type == "mps" and not torch.backends.mps.is_available():
        raise EmphoraError(f"PyTorch finds no device {name}, which is a Mac's GPU; use --device cpu")
    if device.type == "cuda" and device.index >= count_gpus():
        if device.index < torch.cuda.device_count():
            raise EmphoraError(f"CUDA cannot start on {name}; update NVIDIA's driver, or use --device cpu")
        raise EmphoraError(f"PyTorch finds no device {name}; use --device cpu, or install its CUDA build")
    return device


@contextmanager
def working_on(device: torch.device) -> Iterator[None]:
    """Say so when memory runs out, and keep optimisers and pinned memory from starting another GPU."""
    advice = "close other programs, or lower the batch size or an experiment's --jobs"
    try:
        with torch.cuda.device(device if device.type == "cuda" else -1):
            yield
    except RuntimeError as error:
        if _HOST_IS_FULL.search(str(error)):
            raise EmphoraError(f"this machine is out of memory; {advice}") from None
        if isinstance(error, torch.OutOfMemoryError) or _GPU_IS_FULL.search(str(error)):
            raise EmphoraError(f"{device} is out of memory; {advice}") from None
        raise


@contextmanager
def repeatable(device: torch.device) -> Iterator[None]:
    """Have CUDA add gradients up in a fixed order, as the CPU does. A kernel that cannot do so warns."""
    if device.type != "cuda":
        yield
        return
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuDNN's LSTM needs it to repeat itself
    options: Any = torch.utils.deterministic
    mode, fills = torch.get_deterministic_debug_mode(), options.fill_uninitialized_memory
    torch.set_deterministic_debug_mode(mode or "warn")
    options.fill_uninitialized_memory = False  # it would add a kernel to every allocation
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(mode)
        options.fill_uninitialized_memory = fills


def mixed_precision(device: torch.device) -> AbstractContextManager[Any]:
    """Use bfloat16 where the hardware has it. Its range is float32's, so the loss needs no scaling.

    cuDNN runs an LSTM in float16 all the same. The loss is a sum over words, which keeps gradients in range.
    """
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device) >= (8, 0)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16) if native else nullcontext()
