"""How inner loops are compiled, and the arrays they exchange."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int32]
Flags = NDArray[np.bool_]

# A log-probability of nothing. It is finite because fast math assumes that there are no infinities.
NEVER = np.float32(-1e30)

# A kernel is compiled once more for each width of integer, and each literal, that it is given.
widen = cast(Callable[[Any], int], np.intp)

_Function = TypeVar("_Function", bound=Callable[..., Any])
_ROOT = Path(__file__).parents[2]


class _QuickCache(FunctionCache):
    """Loads machine code without first loading all of numba's compiler, which takes a third of a second."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        return cast(Any, self)._load_overload(sig, target_context)


def compiled(function: _Function) -> _Function:
    """Compile an inner loop on numbers and arrays. One that hashes text needs `cached` instead."""
    dispatcher = _compile(function)
    with suppress(RuntimeError):  # no folder can be written
        cast(Any, dispatcher)._cache = cast(Any, _QuickCache)(function)
    return dispatcher


def cached(dispatcher: _Function) -> _Function:
    """Keep the machine code beside the source, or in the user's cache folder, if either can be written."""
    with suppress(RuntimeError):
        cast(Any, dispatcher).enable_caching()
    return dispatcher


def kernel(function: _Function) -> _Function:
    """Compile a part of an inner loop. It must make no array, since it counts no references."""
    return _compile(function, no_cpython_wrapper=True, _nrt=False)


def _compile(function: _Function, **options: Any) -> _Function:
    # numba's cache goes by a function's name and its own file, and would miss a change to one that it calls.
    function.__qualname__ += f"_{_checksum(*function.__module__.split('.')[:2]):08x}"
    options["no_cfunc_wrapper"] = True
    return cast(_Function, numba.njit(fastmath=True, error_model="numpy", **options)(function))


@cache
def _checksum(*package: str) -> int:
    """Sum up the source of a package, such as corpus/align, with all that lies under it."""
    sources = [Path(__file__), *sorted(_ROOT.joinpath(*package).rglob("*.py"))]
    return zlib.crc32(b"".join(path.read_bytes() for path in sources))
