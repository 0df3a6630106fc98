"""The wideband spectrogram on which phoneticians place boundaries."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

RATE = 16000
TOP_HZ = RATE // 2

_FRAME = 256
_WINDOW_SPREAD = 0.0014 * RATE  # a Gaussian's, for a bandwidth near the 260 Hz that Praat starts with
_STEP_S = 0.002
_MOST_COLUMNS = 16000  # browsers draw no wider picture
_PRE_EMPHASIS = 0.97
_RANGE_DB = 55
_FAINTEST_PEAK = 1e-6  # so that the noise of a silent recording is not drawn black


def spectrogram(samples: NDArray[np.float32]) -> NDArray[np.uint8]:
    """Return shades of [frequency, time], from 0 for the loudest to 255. The samples are mono, at `RATE`.

    The rows divide the band from `TOP_HZ` down to 0 evenly, and the columns the length of the samples.
    """
    columns = min(max(round(len(samples) / RATE / _STEP_S), 1), _MOST_COLUMNS)
    centres = ((np.arange(columns) + 0.5) * len(samples) / columns).astype(np.intp)
    padded = np.pad(np.nan_to_num(samples, posinf=0, neginf=0), (_FRAME // 2 + 1, _FRAME // 2))
    frames = sliding_window_view(padded[1:] - _PRE_EMPHASIS * padded[:-1], _FRAME)[centres]
    window = np.exp(-0.5 * ((np.arange(_FRAME) - _FRAME // 2) / _WINDOW_SPREAD) ** 2).astype(np.float32)
    power = np.abs(np.fft.rfft(frames * window)) ** 2
    power = (power[:, 1:] + power[:, :-1]).T[::-1]  # a row lies between two of the transform's frequencies
    peak = max(float(np.quantile(power.max(axis=0), 0.98)), _FAINTEST_PEAK)
    below_db = -10 * np.log10(np.maximum(power / peak, 1e-12))
    shades: NDArray[np.uint8] = (below_db.clip(0, _RANGE_DB) * (255 / _RANGE_DB)).round().astype(np.uint8)
    return shades
