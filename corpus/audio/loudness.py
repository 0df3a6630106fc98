"""Bring a clip to a loudness, as ITU-R BS.1770 measures it, without clipping it."""

import math

import numpy as np

from corpus.audio.decode import Samples

TRUE_PEAK_DB = -1.0
_BLOCK_S = 0.4
_OVERSAMPLING = 4


def at_loudness(samples: Samples, rate: int, lufs: float) -> tuple[Samples, bool]:
    """Apply one gain to the whole clip. Also returns whether its true peak kept it quieter than `lufs`."""
    from pyloudnorm import Meter
    from scipy.signal import resample_poly

    # The standard has no value for less than one block, so a shorter clip is measured in a loop.
    looped = np.resize(samples, max(len(samples), math.ceil(_BLOCK_S * rate) + 1))
    measured = Meter(rate).integrated_loudness(looped.astype(np.float64))
    if not math.isfinite(measured):
        return samples, True
    peak = max(np.abs(samples).max(), np.abs(resample_poly(samples, _OVERSAMPLING, 1)).max())
    wanted, most = 10 ** ((lufs - measured) / 20), 10 ** (TRUE_PEAK_DB / 20) / float(peak)
    return samples * np.float32(min(wanted, most)), most < wanted
