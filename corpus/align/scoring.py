"""Likelihoods of frames: under one senone, and under any speech at all."""

import numpy as np

from corpus.align.compiled import Doubles, Floats, Ints, compiled, inlined
from corpus.align.model import (
    DIMENSIONS,
    GAUSSIANS,
    PHONE_COUNT,
    SILENCE,
    SKETCH_GAUSSIANS,
    STATES,
    STREAMS,
    Model,
)

# Frames scored together, so that a codebook is read from memory once for all of them.
BLOCK = 4
# No frame counts for more than this, for a word or against it: one click must not sink a word.
MAX_MARGIN = np.float32(15)
PHONE_CHANGE = 1 / 200


@compiled
def _exp_bits(x: np.float32) -> np.int32:
    """The bits of a float32 within 3% of exp(x), after Schraudolph (1999). Unlike exp, it vectorises."""
    bounded = min(max(x, np.float32(-68)), np.float32(80))
    return np.int32(bounded * np.float32(2**23 / np.log(2)) + np.float32(127 * 2**23 - 366000))


@compiled
def new_densities(codebook_count: int) -> Floats:
    """Room for `score_codebook`, starting on a cache line."""
    size = codebook_count * BLOCK * STREAMS * GAUSSIANS
    room = np.empty(size + 16, np.float32)
    skip = (-np.int64(room.ctypes.data) % 64) // 4
    return room[skip : skip + size].reshape(codebook_count * BLOCK, STREAMS, GAUSSIANS)


@compiled
def score_codebook(codebooks: Floats, index: int, features: Floats, first: int, densities: Floats) -> None:
    """Fill densities[index * BLOCK + frame, stream, gaussian] for the block of frames from `first`."""
    rows, bits = codebooks[index].ravel(), densities[index * BLOCK :].view(np.int32)
    for stream in range(STREAMS):
        at = stream * (2 * DIMENSIONS + 1) * GAUSSIANS
        for frame in range(BLOCK):
            for g in range(GAUSSIANS):
                log_density = rows[at + 2 * DIMENSIONS * GAUSSIANS + g]
                for i in range(DIMENSIONS):
                    scale, mean = rows[at + i * GAUSSIANS + g], rows[at + (DIMENSIONS + i) * GAUSSIANS + g]
                    distance = features[first + frame, stream, i] * scale - mean
                    log_density -= distance * distance
                bits[frame, stream, g] = _exp_bits(log_density)


@compiled
def senone_margin(weights: Floats, senone: int, densities: Floats, row: int, reference: float) -> np.float32:
    """How much better the senone explains the frame of densities[row] than the free phone loop does."""
    a = b = c = np.float32(0)
    for g in range(GAUSSIANS):
        a += weights[senone, 0, g] * densities[row, 0, g]
        b += weights[senone, 1, g] * densities[row, 1, g]
        c += weights[senone, 2, g] * densities[row, 2, g]
    margin = np.float32(np.log(np.float64(a) * np.float64(b) * np.float64(c)) - reference)
    return min(max(margin, -MAX_MARGIN), MAX_MARGIN)


@compiled
def listen(model: Model, features: Floats, reference: Floats, silence: Floats, heard: Ints) -> None:
    """Run a loop of all phones over the frames, knowing nothing of the text.

    Per frame, `reference` gets the log-likelihood that the best path gains, `silence` the margin of a pause
    over that, and `heard` the best path's phone.
    """
    frame_count = len(reference)
    sketched, silent = new_densities(SKETCH_GAUSSIANS), new_densities(1)
    silence_codebook = model.codebooks[SILENCE : SILENCE + 1]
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
            score_codebook(silence_codebook, 0, features, t, silent)
            for component in range(SKETCH_GAUSSIANS):
                score_codebook(model.sketch, component, features, t, sketched)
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
        silence[t] = -MAX_MARGIN
        for senone in range(SILENCE * STATES, (SILENCE + 1) * STATES):
            silence[t] = max(silence[t], senone_margin(model.weights, senone, silent, row, reference[t]))
    end = frame_count
    while end > 0:
        heard[ended_since[end - 1] : end] = ended[end - 1]
        end = ended_since[end - 1]


@inlined
def _mix_sketch(densities: Floats, row: int, scale: float, likelihoods: Doubles) -> None:
    for state in range(GAUSSIANS):
        product = scale
        for stream in range(STREAMS):
            total = np.float32(0)
            for component in range(SKETCH_GAUSSIANS):
                total += densities[component * BLOCK + row, stream, state]
            product *= np.float64(total)
        likelihoods[state] = product
