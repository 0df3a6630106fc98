"""Likelihoods of frames: under one senone, and under any speech at all."""

import numpy as np

from corpus.align.sphinx.model import (
    CONSTANTS,
    DIMENSIONS,
    GAUSSIANS,
    MEANS,
    PHONE_COUNT,
    SILENCE,
    SKETCH_GAUSSIANS,
    STATES,
    STREAM_SIZE,
    STREAMS,
    AcousticModel,
)
from corpus.support.compiled import Doubles, Floats, Ints, compiled, kernel, widen

# Frames scored together, so that a codebook or a senone is read from memory once for all of them.
BLOCK = 4
# No frame counts for more than this, for a word or against it: one click must not sink a word.
MAX_MARGIN = np.float32(15)
PHONE_CHANGE = 1 / 200


@kernel
def _exp(x: np.float32) -> np.float32:
    """Within 3% of exp(x), after Schraudolph (1999). Unlike exp, it vectorises."""
    bounded = min(max(x, np.float32(-68)), np.float32(80))
    bits = np.int32(bounded * np.float32(2**23 / np.log(2)) + np.float32(127 * 2**23 - 366000))
    return bits.view(np.float32)


@compiled
def new_densities() -> Floats:
    """Allocate the buffer for `score_codebook`, aligned to a cache line.

    It is filled with ones, so that the frames which are never scored hold valid numbers.
    """
    size = PHONE_COUNT * BLOCK * STREAMS * GAUSSIANS
    room = np.ones(size + 16, np.float32)
    skip = (-np.int64(room.ctypes.data) % 64) // 4
    return room[skip : skip + size].reshape(PHONE_COUNT * BLOCK, STREAMS, GAUSSIANS)


@kernel
def score_codebook(
    codebooks: Floats, index: int, features: Floats, first: int, wanted: tuple[int, int], densities: Floats
) -> None:
    """Fill densities[index * BLOCK + frame, stream, gaussian] for `wanted` frames, counted from `first`."""
    for stream in range(STREAMS):
        at = stream * STREAM_SIZE
        for frame in range(wanted[0], wanted[1]):
            for g in range(GAUSSIANS):
                log_density = codebooks[index, at + CONSTANTS + g]
                for i in range(DIMENSIONS):
                    scale = codebooks[index, at + i * GAUSSIANS + g]
                    mean = codebooks[index, at + MEANS + i * GAUSSIANS + g]
                    distance = features[first + frame, stream, i] * scale - mean
                    log_density -= distance * distance
                densities[index * BLOCK + frame, stream, g] = _exp(log_density)


@kernel
def score_senone(weights: Floats, senone: int, densities: Floats, index: int, logs: Floats, row: int) -> None:
    """Fill logs[row, frame] with the senone's log-likelihoods, from the densities of codebook `index`."""
    first = index * BLOCK
    a = b = c = d = np.float64(1)
    for stream in range(STREAMS):
        in_a = in_b = in_c = in_d = np.float32(0)
        for g in range(GAUSSIANS):
            weight = weights[senone, stream, g]
            in_a += weight * densities[first, stream, g]
            in_b += weight * densities[first + 1, stream, g]
            in_c += weight * densities[first + 2, stream, g]
            in_d += weight * densities[first + 3, stream, g]
        a, b, c, d = a * in_a, b * in_b, c * in_c, d * in_d
    logs[row, 0], logs[row, 1], logs[row, 2], logs[row, 3] = np.log(a), np.log(b), np.log(c), np.log(d)


@kernel
def margin_over(log_likelihood: np.float32, reference: np.float32) -> np.float32:
    """How much better a state explains a frame than the free phone loop does."""
    return min(max(log_likelihood - reference, -MAX_MARGIN), MAX_MARGIN)


@compiled
def listen(model: AcousticModel, features: Floats, reference: Floats, silence: Floats, heard: Ints) -> None:
    """Run a loop of all phones over the frames, knowing nothing of the text.

    Per frame, `reference` gets the log-likelihood that the best path gains, `silence` the margin of a pause
    over that, and `heard` the best path's phone.
    """
    frame_count = len(reference)
    sketched, silent = new_densities(), new_densities()
    silence_logs = np.empty((STATES, BLOCK), np.float32)
    pause, whole = widen(SILENCE), (widen(0), widen(BLOCK))
    # A row per state, holding that state of every phone; row 0 holds the paths that enter a phone.
    stay, leave = np.zeros((STATES + 1, PHONE_COUNT)), np.ones((STATES + 1, PHONE_COUNT))
    for state in range(STATES):
        for phone in range(PHONE_COUNT):
            stay[state + 1, phone] = np.exp(model.stay[phone, state])
            leave[state + 1, phone] = np.exp(model.leave[phone, state])
    # A path's probability, and the frame at which it entered its phone.
    paths, since = np.ones((STATES + 1, PHONE_COUNT)), np.zeros((STATES + 1, PHONE_COUNT), np.int64)
    ended, ended_since = np.zeros(frame_count, np.int32), np.zeros(frame_count, np.int32)
    likelihoods, best = np.empty(GAUSSIANS), 1.0
    for t in range(frame_count):
        row = t % BLOCK
        if row == 0:
            score_codebook(model.codebooks, pause, features, t, whole, silent)
            for state in range(STATES):
                score_senone(model.weights, pause * STATES + state, silent, pause, silence_logs, state)
            for component in range(SKETCH_GAUSSIANS):
                score_codebook(model.sketch, component, features, t, whole, sketched)
        _mix_sketch(sketched, row, 1 / best, likelihoods)
        least = best * 1e-100
        for state in range(STATES, 0, -1):
            for phone in range(PHONE_COUNT):
                staying = paths[state, phone] * stay[state, phone]
                arriving = paths[state - 1, phone] * leave[state - 1, phone]
                since[state, phone] = since[state - 1, phone] if arriving > staying else since[state, phone]
                paths[state, phone] = max(arriving, staying, least) * likelihoods[phone * STATES + state - 1]
        best, best_exit = 0.0, 0.0
        for phone in range(PHONE_COUNT):
            best = max(best, max(paths[1, phone], paths[2, phone], paths[3, phone]))
            if paths[STATES, phone] * leave[STATES, phone] > best_exit:
                best_exit, ended[t] = paths[STATES, phone] * leave[STATES, phone], phone
        ended_since[t] = since[STATES, ended[t]]
        for phone in range(PHONE_COUNT):
            paths[0, phone], since[0, phone] = best_exit * PHONE_CHANGE, t + 1
        reference[t] = np.log(best)
        likeliest = max(silence_logs[0, row], silence_logs[1, row], silence_logs[2, row])
        silence[t] = margin_over(likeliest, reference[t])
    end = frame_count
    while end > 0:
        for t in range(ended_since[end - 1], end):
            heard[t] = ended[end - 1]
        end = ended_since[end - 1]


@kernel
def _mix_sketch(densities: Floats, row: int, scale: float, likelihoods: Doubles) -> None:
    for state in range(GAUSSIANS):
        product = scale
        for stream in range(STREAMS):
            total = np.float32(0)
            for component in range(SKETCH_GAUSSIANS):
                total += densities[component * BLOCK + row, stream, state]
            product *= np.float64(total)
        likelihoods[state] = product
