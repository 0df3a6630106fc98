"""Stretch the frequency axis, so that a child's voice or a very deep one sounds like those the model knows.

This is vocal tract length normalisation, done as a linear map of the cepstra (Umesh, Zolnay and Ney, 2005).
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from corpus.align.speech import UNADAPTED, Speech, Voice
from corpus.align.sphinx.features import warp_matrix
from corpus.align.sphinx.model import AcousticModel
from corpus.support.compiled import Doubles, Floats

# Formants may lie from 0.68 to 1.77 times as high as the model's.
STEP, FEWEST_STEPS, MOST_STEPS = 1.1, -4, 6
# In nats a frame. A smaller gain is no sign of another vocal tract.
LEAST_GAIN = 0.1
SAMPLE_FRAMES, PIECE_FRAMES = 500, 50


def best_warp(model: AcousticModel, cepstra: Floats) -> Doubles:
    """Return the transform under which these frames sound most like speech. The text plays no part."""
    fit, best = _fits(model, cepstra), 0
    for step in (1, -1):
        while FEWEST_STEPS <= best + step <= MOST_STEPS and fit(best + step) > fit(best) + LEAST_GAIN:
            best += step
        if best:
            return _warps(best)[0]
    return UNADAPTED


def beyond_any_voice(model: AcousticModel, cepstra: Floats) -> int:
    """Return 1 if the formants lie higher than any voice's, -1 if they lie lower, and otherwise 0."""
    best = max(range(2 * FEWEST_STEPS - 3, 2 * MOST_STEPS), key=_fits(model, cepstra))
    return (best >= MOST_STEPS) - (best < FEWEST_STEPS)


def _fits(model: AcousticModel, cepstra: Floats) -> Callable[[int], float]:
    """Return a function from a number of steps to the likelihood of some loud frames under that warp."""
    if len(cepstra) > SAMPLE_FRAMES:
        pieces = cepstra[: len(cepstra) // PIECE_FRAMES * PIECE_FRAMES].reshape(
            -1, PIECE_FRAMES, cepstra.shape[1]
        )
        louder = np.sort(np.argsort(-pieces[..., 0].mean(axis=1), kind="stable")[: max(len(pieces) // 2, 10)])
        chosen = np.linspace(0, len(louder) - 1, SAMPLE_FRAMES // PIECE_FRAMES).astype(int)
        cepstra = np.concatenate(pieces[louder[chosen]])

    @cache
    def fit(steps: int) -> float:
        return Speech(model, cepstra, Voice(0, _warps(steps)[1])).likelihood()

    return fit


@cache
def _warps(steps: int) -> tuple[Doubles, Doubles]:
    """Return a warp as a transform, and the rotation that is nearest to it.

    Any warp blurs the spectrum a little, which by itself raises the likelihood. Rotations compare fairly.
    """
    matrix = warp_matrix(STEP**steps)
    left, _, right = np.linalg.svd(matrix)
    warp, rotation = UNADAPTED.copy(), UNADAPTED.copy()
    warp[..., :-1], rotation[..., :-1] = matrix, left @ right
    return warp, rotation
