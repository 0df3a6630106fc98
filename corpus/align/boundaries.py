"""Settle the boundaries of placed phones, finer than a frame.

The search knew neither the readings nor the pauses, so its contexts were guesses. Here they are known. And
where the search took the single best path, a boundary is here the mean over all paths (forward-backward).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corpus.align.compiled import Doubles, Floats, Ints, compiled
from corpus.align.model import GAUSSIANS, SILENCE, STATES, STREAMS, Model
from corpus.align.scoring import BLOCK, score_codebook, senone_margin
from corpus.align.script import Script
from corpus.align.search import FILLER_MARGIN, LEAVING_COST, Frames
from corpus.align.speech import Placed, Speech

# Frames by which a boundary may move.
REACH = 5
# Frames overlap and are far from independent, so raw likelihoods are too sure of themselves.
ACOUSTIC_SCALE = 0.2
# Frames of a gap that are scored beside a word; the rest has no bearing on a boundary.
GAP_FRAMES = 30
BATCH_WORDS = 200
PAUSE, OTHER_SOUND = -1, -2


class Settled(NamedTuple):
    """Per phone of the placed words, inner pauses included, in frames and nats."""

    starts: Doubles
    ends: Doubles
    margins: Doubles


class Units(NamedTuple):
    """Phones and gaps in a row: each one's phone, its senones, and the frame at which each of its states starts."""

    phones: Ints
    senones: Ints
    state_edges: Doubles


def settle(speech: Speech, script: Script, placed: Sequence[Placed]) -> tuple[Settled, list[Units]]:
    parts, all_units = [], []
    for first, after in _batches(placed):
        # A neighbour on each side gives the batch's outer boundaries their context.
        slots, edges, own = _lay_out(speech, placed, first, after)
        phones = np.where(slots < 0, SILENCE, script.phones[slots]).astype(np.int32)
        around = np.pad(phones, 1, constant_values=SILENCE)
        senones = speech.model.triphones[script.places[slots], phones, around[:-2], around[2:]]
        senones[slots == OTHER_SOUND] = -1
        frames = speech.frames(edges[0], edges[-1])
        state_edges, margins = _forward_backward(speech.model, frames, phones, senones, edges - edges[0])
        state_edges += edges[0]
        parts.append((state_edges[own * STATES], state_edges[(own + 1) * STATES], margins[own]))
        all_units.append(Units(phones, senones, state_edges))
    return Settled(*(np.concatenate(column) for column in zip(*parts, strict=True))), all_units


def _batches(placed: Sequence[Placed]) -> list[tuple[int, int]]:
    """Runs of words, cut at long gaps and, to bound memory, wherever else they must be."""
    cuts = [0]
    for i in range(1, len(placed)):
        gap, size = placed[i].start - placed[i - 1].end, i - cuts[-1]
        if gap > 10 * GAP_FRAMES or (gap >= 2 * GAP_FRAMES and size > BATCH_WORDS) or size > 20 * BATCH_WORDS:
            cuts.append(i)
    return list(zip(cuts, [*cuts[1:], len(placed)], strict=True))


def _lay_out(speech: Speech, placed: Sequence[Placed], first: int, after: int) -> tuple[Ints, Ints, Ints]:
    """The slots and edges of a batch with its gaps filled in, and which of the units are the words' own."""
    opening = (placed[first - 1].end + placed[first].start + 1) // 2 if first else 0
    closing = (placed[after - 1].end + placed[after].start) // 2 if after < len(placed) else speech.length
    slots: list[int] = []
    own: list[int] = []
    edges = [max(opening, placed[first].start - GAP_FRAMES)]

    def fill_gap(end: int) -> None:
        if end > edges[-1]:
            is_pause = end - edges[-1] >= STATES and speech.sound(edges[-1], end).sum() < LEAVING_COST
            slots.append(PAUSE if is_pause else OTHER_SOUND)
            edges.append(end)

    for word in placed[first:after]:
        fill_gap(word.start)
        own += range(len(slots), len(slots) + len(word.slots))
        slots += word.slots
        edges += word.edges[1:]
    fill_gap(min(closing, edges[-1] + GAP_FRAMES))
    return np.array(slots, np.int32), np.array(edges, np.int32), np.array(own, np.int32)


@compiled
def _forward_backward(
    model: Model, frames: Frames, phones: Ints, senones: Ints, edges: Ints
) -> tuple[Doubles, Doubles]:
    """The mean frame at which each state is entered, with the end last, and each unit's margin."""
    unit_count, frame_count = len(phones), edges[-1]
    lows, highs = np.maximum(edges[:-1] - REACH, 0), np.minimum(edges[1:] + REACH, frame_count)
    # A unit's cells lie in a row, one for each frame that it may cover and one more.
    offsets = np.zeros(unit_count + 1, np.int64)
    offsets[1:] = np.cumsum(highs - lows + 1)
    margins = np.zeros((offsets[-1], STATES), np.float32)
    factors = np.ones((offsets[-1], STATES), np.float32)
    densities = np.empty((len(model.codebooks) * BLOCK, STREAMS, GAUSSIANS), np.float32)
    for unit in range(unit_count):
        phone = phones[unit]
        for t in range(lows[unit], highs[unit]):
            cell, row = offsets[unit] + t - lows[unit], (t - lows[unit]) % BLOCK
            if row == 0 and senones[unit, 0] >= 0:
                score_codebook(model.codebooks, phone, frames.features, t, densities)
            for state in range(STATES):
                senone = senones[unit, state]
                if senone < 0:
                    margins[cell, state] = max(FILLER_MARGIN, frames.silence[t])
                else:
                    margin = senone_margin(model.weights, senone, densities, phone * BLOCK + row, frames.reference[t])
                    margins[cell, state] = margin + model.stay[phone, state]
    for cell in range(len(margins)):
        for state in range(STATES):
            factors[cell, state] = np.exp(np.float32(ACOUSTIC_SCALE) * margins[cell, state])
    for unit in range(unit_count):
        if phones[unit] == SILENCE:
            # Every path is in the unit here, and a long product would leave the range of a float.
            middle = edges[unit] + GAP_FRAMES, edges[unit + 1] - GAP_FRAMES
            for t in range(middle[0], middle[1]):
                factors[offsets[unit] + t - lows[unit]] = 1

    # The weight of all paths that enter a state at a frame. Each path enters each state once, so each state
    # can have a scale of its own.
    entering = np.zeros((offsets[-1], STATES))
    leaving, spare = np.zeros(frame_count + 1), np.zeros(frame_count + 1)
    leaving[0] = 1
    for unit in range(unit_count):
        low, high, base = lows[unit], highs[unit], offsets[unit] - lows[unit]
        for state in range(STATES):
            # A gap of other sound may be shorter than three frames: its first state stands for all.
            passes = senones[unit, state] < 0 and state > 0
            peak, inside = leaving[low : high + 1].max(), 0.0
            for t in range(low, high + 1):
                entering[base + t, state] = leaving[t] / peak
                leaving[t] = entering[base + t, state] if passes else inside
                inside = (inside + entering[base + t, state]) * factors[base + t, state]

    state_edges = np.empty(unit_count * STATES + 1)
    state_edges[-1] = frame_count
    onward = spare
    onward[frame_count] = 1
    totals = np.zeros(unit_count)
    for unit in range(unit_count - 1, -1, -1):
        low, high, base = lows[unit], highs[unit], offsets[unit] - lows[unit]
        for state in range(STATES - 1, -1, -1):
            passes = senones[unit, state] < 0 and state > 0
            peak, inside, later = onward[low : high + 1].max(), 0.0, 0.0
            weight, moment = 0.0, 0.0
            for t in range(high, low - 1, -1):
                inside = (inside + later) * factors[base + t, state]
                later = onward[t] / peak
                onward[t] = later if passes else inside
                weight += onward[t] * entering[base + t, state]
                moment += onward[t] * entering[base + t, state] * t
            index = unit * STATES + state
            state_edges[index] = moment / weight
            for t in range(int(state_edges[index] + 0.5), min(int(state_edges[index + 1] + 0.5), high)):
                totals[unit] += margins[base + t, state]
    return state_edges, totals
