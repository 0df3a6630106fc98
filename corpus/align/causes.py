"""Say why a text was not found in a recording, where the fault lies in the sound."""

import numpy as np

from corpus.align.sphinx.features import Cepstra
from corpus.align.sphinx.model import AcousticModel
from corpus.align.warping import beyond_any_voice

# How far the loud moments rise above the quiet ones, in the band where they rise most.
STEADY_DB, NOISY_DB = 4.0, 20.0
# A shorter recording may hold no pause to measure the noise in, and too little of the voice.
SHORTEST_S = 3.0
_SMOOTHING = 10  # frames of the envelope


def fault_in_sound(model: AcousticModel, cepstra: Cepstra) -> str | None:
    """Return the cause and its remedy, if the recording would fail with the right text too."""
    if cepstra.duration_s < SHORTEST_S:
        return None
    envelope = cepstra.envelope[: len(cepstra.envelope) // _SMOOTHING * _SMOOTHING]
    levels = envelope.reshape(-1, _SMOOTHING, envelope.shape[1]).mean(axis=1)
    quiet, loud = np.quantile(levels, [0.1, 0.95], axis=0)
    contrast = float((loud - quiet).max())
    if contrast < STEADY_DB:
        return None
    if contrast < NOISY_DB:
        return (
            f"the sound rises only {contrast:.0f} dB above its noise or echo, too little to find the words. "
            "Use a cleaner copy of the recording, or check that it holds this text."
        )
    if side := beyond_any_voice(model, cepstra.frames):
        voice, speed = ("higher", "fast") if side > 0 else ("deeper", "slowly")
        return (
            f"the voice is {voice} than any that Emphora can follow, as if it were played too {speed}. "
            "Check the sample rate in the file's header."
        )
    return None
