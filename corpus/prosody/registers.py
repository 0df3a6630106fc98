"""Tell whether clips that share a folder hold a low voice and a high one, as a man's and a woman's do.

One speaker's high and low trials must stay together, or an experiment would lose its effect. They may lie
as far apart as two people's do, but the one voice passes through the pitches between them.
"""

from collections.abc import Sequence

import numpy as np

from corpus.audio.tracks import FRAME_RATE
from corpus.prosody.speech import Flags, Floats

# Most men speak below this pitch, and most women and children above it. Pitch is in semitones above 1 Hz.
_BETWEEN_VOICES = 12 * np.log2(165)
_CUTS = 12 * np.log2(np.arange(135, 200, 5))
_LEAST_APART = 6
# With less of either, one reader's creak or exclamations would pass for a second voice.
_FEWEST_CLIPS, _FEWEST_FRAMES = 3, 4 * FRAME_RATE
# From the upper quartile of the low voice's frames to the lower quartile of the high voice's.
_LEAST_GAP = 3


def dividing_pitch(clips: Sequence[Floats]) -> float | None:
    """Return the pitch that divides two voices' clips by their medians, or None if there may be just one.

    Each clip is given as the semitones of its voiced frames.
    """
    clips = [clip for clip in clips if len(clip)]
    if len(clips) < 2 * _FEWEST_CLIPS:
        return None
    medians, frames = np.array([np.median(clip) for clip in clips]), np.concatenate(clips)
    found = []
    for cut in _CUTS:
        is_high = medians > cut
        in_high = np.repeat(is_high, [len(clip) for clip in clips])
        if _fewer(is_high) < _FEWEST_CLIPS or _fewer(in_high) < _FEWEST_FRAMES:
            continue
        low, high = float(np.median(medians[~is_high])), float(np.median(medians[is_high]))
        if high - low >= _LEAST_APART and low < _BETWEEN_VOICES < high:
            gap = np.quantile(frames[in_high], 0.25) - np.quantile(frames[~in_high], 0.75)
            found.append((float(gap), (low + high) / 2))
    widest, divide = max(found, default=(0, None))
    return divide if widest >= _LEAST_GAP else None


def _fewer(flags: Flags) -> int:
    return int(min(flags.sum(), (~flags).sum()))
