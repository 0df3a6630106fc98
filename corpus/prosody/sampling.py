"""Pitch and energy at chosen moments, and the mean of many such contours."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from corpus.audio.tracks import FRAME_RATE
from corpus.prosody.speech import Flags, Floats


def sample_contour(
    f0_hz: NDArray[np.float32], energy_db: NDArray[np.float32], start_s: float, end_s: float, times: Floats
) -> tuple[Floats, Flags, Floats]:
    """Return the pitch at `times`, whether the voice sounds there, and the energy.

    Only the frames from `start_s` to `end_s` count. Pitch runs straight, in semitones, across an unvoiced
    gap, and stays level before the first voiced frame and after the last. With no such frame it is NaN.
    """
    first = min(round(start_s * FRAME_RATE), len(f0_hz) - 1)
    frames = np.arange(first, min(max(round(end_s * FRAME_RATE), first + 1), len(f0_hz)))
    at = times * FRAME_RATE - 0.5  # a frame's value belongs to its middle
    voiced = frames[~np.isnan(f0_hz[frames])]
    pitch = (
        np.exp2(np.interp(at, voiced, np.log2(f0_hz[voiced]))) if len(voiced) else np.full(len(at), np.nan)
    )
    nearest = np.rint(at).astype(np.intp).clip(frames[0], frames[-1])
    return pitch, ~np.isnan(f0_hz[nearest]), np.interp(at, frames, energy_db[frames])


def mean_contour(contours: Floats, speakers: Sequence[str] | None) -> tuple[Floats, Floats]:
    """Average contours of [hit, point]. Also return the half-width of the 95% interval, by Student's t.

    Given each hit's speaker, average the speakers' means, since one speaker's hits are not independent.
    """
    from scipy.special import stdtrit

    if speakers is not None:
        _, owners = np.unique(speakers, return_inverse=True)
        contours = np.array([_known_mean(contours[owners == each]) for each in range(owners.max() + 1)])
    mean, count = _known_mean(contours), np.isfinite(contours).sum(axis=0)
    freedom = np.where(count > 1, count - 1, np.nan)
    return mean, stdtrit(freedom, 0.975) * np.sqrt(_known_mean((contours - mean) ** 2) / freedom)


def _known_mean(values: Floats) -> Floats:
    count = np.isfinite(values).sum(axis=0)
    mean: Floats = np.nansum(values, axis=0) / np.where(count, count, np.nan)
    return mean
