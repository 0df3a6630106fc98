"""How the aligner's inner loops are compiled, and the arrays they exchange."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int32]
Flags = NDArray[np.bool_]

# A log-probability of nothing. It is finite because fast math assumes that there are no infinities.
NEVER = np.float32(-1e30)

_Function = TypeVar("_Function", bound=Callable[..., Any])
_SOURCES = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))


def compiled(function: _Function) -> _Function:
    # numba's cache goes by a function's name and its own file, and would miss a change to one that it calls.
    function.__qualname__ += f"_{_SOURCES:08x}"
    return cast(_Function, numba.njit(cache=True, fastmath=True, error_model="numpy")(function))


def inlined(function: _Function) -> _Function:
    """For a part of a compiled loop: a call would count references to each array that it passes."""
    return cast(_Function, numba.njit(inline="always")(function))
