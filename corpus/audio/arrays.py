"""Take samples as other libraries hand them over."""

from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpus.errors import UsageError

_MOST_CHANNELS = 64
_LOWEST_RATE, _HIGHEST_RATE = 1000, 1_000_000


def write_array(samples: NDArray[Any], rate: int, path: Path) -> None:
    """Write samples as a WAV file, losing nothing. Channels may be the rows or the columns."""
    import soundfile

    if not isinstance(rate, Real) or not _LOWEST_RATE <= rate <= _HIGHEST_RATE:
        raise UsageError(f"the sample rate must be in samples a second, such as 16000, and not {rate!r}")
    samples = np.atleast_1d(samples.squeeze())
    if samples.ndim == 2 and samples.shape[0] < samples.shape[1]:
        samples = samples.T
    if samples.dtype.kind not in "fiu" or samples.ndim > 2 or samples.shape[1:] > (_MOST_CHANNELS,):
        raise UsageError(
            "the audio must be an array of numbers, with one dimension for time and at most one for channels"
        )
    soundfile.write(path, _at_full_scale(samples), int(rate), "FLOAT", format="RF64")


def _at_full_scale(samples: NDArray[Any]) -> NDArray[np.float32]:
    """Scale whole numbers so that their type's range is -1 to 1. A list's are taken to have 16 bits."""
    if samples.dtype.kind == "f":
        return samples.astype(np.float32)
    half = 2.0 ** (8 * samples.itemsize - 1)
    if samples.dtype.kind == "u":
        return np.asarray(samples / half - 1, np.float32)
    fits_16_bits = samples.itemsize > 2 and np.abs(samples).max(initial=0) <= 1 << 15
    return np.asarray(samples / (1 << 15 if fits_16_bits else min(half, 1 << 31)), np.float32)
