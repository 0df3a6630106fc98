"""Viterbi beam search through a graph of words, beside a filler that stands for any other sound.

Scores are margins over the free phone loop, in nats, so the filler needs no model of its own. A path may
leave the text for the filler after any word, and come back at any word of the graph, for a price.
"""

from typing import NamedTuple

import numpy as np

from corpus.align.graph import NEXT, NEXT_COUNT, PHONE, RESUME, SLOT, Graph
from corpus.align.scoring import BLOCK, margin_over, new_densities, score_codebook, score_senone
from corpus.align.sphinx.model import PHONE_COUNT, STATES, AcousticModel
from corpus.support.compiled import NEVER, Flags, Floats, Ints, compiled, kernel, widen

PAUSE_COST = np.float32(10)
# A guessed pronunciation may be wrong in part, so none of its frames counts for less than this.
GUESS_MARGIN = np.float32(-5)
MAX_PHONE_FRAMES = 120
# A slurred little word is likelier than a dropped one.
SKIP_COST = 30.0
# Jumps of more words than this all cost the same.
FAR = 300
# How far a word that was jumped to may fall behind before it is given up.
JUMP_SLACK = 22.0
# A best path that has lately lost this much a frame may be on the wrong words.
FAILING_TREND, TREND_FRAMES = -1.5, 20

FILLER = -1
# Columns of a step: the node that a path left, the frame at which it did, and the step before.
NODE, END, PREVIOUS = range(3)


class Costs(NamedTuple):
    beam: float
    filler: float  # for each frame
    leaving: float
    jump: float  # for each factor of e in the number of words
    going_back: float = 0.0  # on top of that


class Frames(NamedTuple):
    features: Floats
    reference: Floats
    silence: Floats


class Ends(NamedTuple):
    """What is known beforehand about where in the text a path starts and ends."""

    due: int  # the word expected first
    lost: bool  # whether it starts in the filler
    last: int  # the word that follows it, or -1


class _Tokens(NamedTuple):
    """Per node, a token that is about to enter and one for each state: its score and its last step."""

    scores: Floats
    links: Ints
    lists: Ints  # the live nodes of even and of odd frames
    counts: Ints
    listed_for: Ints


class _Scored(NamedTuple):
    """Codebooks and senones are scored a block of frames at a time, and only if a live state needs them."""

    densities: Floats
    density_blocks: Ints
    logs: Floats
    log_blocks: Ints
    wanted: Ints  # those due at this frame, as senone * PHONE_COUNT + phone


@compiled
def search(
    model: AcousticModel,
    guessed: Flags,
    graph: Graph,
    frames: Frames,
    costs: Costs,
    ends: Ends,
    thorough: bool,
) -> tuple[Ints, Floats]:
    """The best path, as rows of (node or FILLER, end frame), and its score at the end of each.

    Unless `thorough`, a path comes back to the text only while the best one is failing, which is cheap
    but may miss the first word or two.
    """
    nodes, size, frame_count = graph.nodes, len(graph.nodes), len(frames.reference)
    tokens = _Tokens(
        np.full((size, 1 + STATES), NEVER, np.float32),
        np.zeros((size, 1 + STATES), np.int32),
        np.empty((2, size + 1), np.int32),
        np.zeros(2, np.int32),
        np.full(size, -1, np.int32),
    )
    scored = _Scored(
        new_densities(),
        np.full(PHONE_COUNT, -1, np.int32),
        np.zeros((len(model.weights), BLOCK), np.float32),
        np.full(len(model.weights), -1, np.int32),
        np.empty(len(model.weights) + 1, np.int32),
    )
    steps = np.zeros((16 * frame_count + 2 * size, 3), np.int32)
    step_scores = np.zeros(len(steps), np.float32)
    step_count = widen(1)

    filler, filler_link, filler_due = np.float32(0 if ends.lost else -costs.leaving), 0, ends.due
    if not ends.lost:
        index = 0
        while index < len(graph.words) and graph.words[index] < ends.due:
            index += 1
        for node in range(graph.pauses[index], graph.pauses[index] + 1 + 2 * graph.head_counts[index]):
            _enter(tokens, node, widen(0), np.float32(0), widen(0))
    best, floor = np.float32(0), np.float32(-costs.beam)
    ending, ending_link, trend = NEVER, 0, np.float32(0)
    behind_filler = _jump_cost(costs, FAR) + JUMP_SLACK

    for t in range(frame_count):
        if step_count + size + 2 > len(steps):
            steps, step_scores = np.concatenate((steps, steps)), np.concatenate((step_scores, step_scores))
        failing = filler >= best or trend < FAILING_TREND
        if thorough or (failing and frames.silence[min(t + 3, frame_count - 1)] < FAILING_TREND):
            _record(steps, step_scores, step_count, FILLER, t, filler_link, filler)
            _rejoin(tokens, graph, costs, t, filler, filler_due, step_count, thorough)
            step_count += 1
        filler += max(np.float32(-costs.filler), frames.silence[t])
        best_before, best = (
            best,
            max(filler, _advance(tokens, scored, model, guessed, nodes, frames, steps, t, floor)),
        )
        trend += (best - best_before - trend) / np.float32(TREND_FRAMES)
        floor = np.float32(max(best - costs.beam, filler - behind_filler))

        first_step = step_count
        step_count = _move_on(tokens, model.leave, nodes, steps, step_scores, step_count, t, floor)
        for step in range(first_step, step_count):
            resume, score = nodes[steps[step, NODE], RESUME], step_scores[step]
            if resume >= 0 and score - costs.leaving > filler:
                filler, filler_link, filler_due = np.float32(score - costs.leaving), step, resume
            if (
                resume >= 0
                and t + 1 == frame_count
                and (ends.last < 0 or ends.last == resume)
                and score > ending
            ):
                ending, ending_link = score, step

    if filler - (_jump_cost(costs, ends.last - filler_due) if ends.last >= 0 else 0) > ending:
        ending_link = step_count
        _record(steps, step_scores, step_count, FILLER, frame_count, filler_link, filler)
    return _trace_back(steps, step_scores, ending_link)


@kernel
def _jump_cost(costs: Costs, distance: int) -> float:
    if distance == 0:
        return 0.0
    cost = max(SKIP_COST, 4.0 + costs.jump * np.log(min(abs(distance), FAR)))
    return float(cost + (costs.going_back if distance < 0 else 0.0))


@kernel
def _rejoin(
    tokens: _Tokens,
    graph: Graph,
    costs: Costs,
    t: int,
    filler: np.float32,
    due: int,
    link: int,
    thorough: bool,
) -> None:
    """Start words from the filler. Far-off words take turns, and start only as they would after a pause."""
    for index in range(len(graph.words)):
        distance = graph.words[index] - due
        near = abs(distance) <= 4
        if near or thorough or (t + index) % 3 == 0:
            first, score = graph.pauses[index] + 1, np.float32(filler - _jump_cost(costs, distance))
            for node in range(first, first + (1 + near) * graph.head_counts[index]):
                _enter(tokens, node, t, score, link)


@kernel
def _advance(
    tokens: _Tokens,
    scored: _Scored,
    model: AcousticModel,
    guessed: Flags,
    nodes: Ints,
    frames: Frames,
    steps: Ints,
    t: int,
    floor: np.float32,
) -> np.float32:
    """Take the tokens inside each live node through frame `t`. Gives the best score."""
    scores, links = tokens.scores, tokens.links
    live, block, wanted = tokens.counts[t % 2], t // BLOCK, 0
    # Which tokens survive cannot be foreseen, so these loops choose between values and hardly ever branch.
    # Indices are unsigned to spare numba's test for negative ones.
    for i in range(live):
        node = np.uint32(tokens.lists[t % 2, i])
        phone, spoken = np.uint32(nodes[node, PHONE]), nodes[node, SLOT] >= 0
        earliest = t - MAX_PHONE_FRAMES if spoken or nodes[node, RESUME] < 0 else -1
        for state in range(STATES - 1, -1, -1):
            score, arriving = scores[node, state + 1], scores[node, state]
            if spoken:
                score += model.stay[phone, state]
                arriving += model.leave[phone, state - 1] if state else np.float32(0)
            elif state == 0:
                arriving -= PAUSE_COST
            stays_from, arrives_from = links[node, state + 1], links[node, state]
            link = arrives_from if arriving > score else stays_from
            score = max(score, arriving)
            alive = (score >= floor) & (steps[np.uint32(link), END] > earliest)
            scores[node, state + 1], links[node, state + 1] = score if alive else NEVER, link
            if spoken:
                senone = np.uint32(nodes[node, state])
                scored_for = scored.log_blocks[senone]
                scored.wanted[np.uint32(wanted)] = senone * PHONE_COUNT + phone
                wanted += alive & (scored_for != block)
                scored.log_blocks[senone] = block if alive else scored_for
        scores[node, 0] = NEVER

    for i in range(wanted):
        row, codebook = divmod(widen(scored.wanted[i]), PHONE_COUNT)
        if scored.density_blocks[codebook] != block:
            scored.density_blocks[codebook] = block
            rest = t % BLOCK, widen(BLOCK)
            score_codebook(model.codebooks, codebook, frames.features, block * BLOCK, rest, scored.densities)
        score_senone(model.weights, row, scored.densities, codebook, scored.logs, row)

    best, frame, reference = NEVER, t % BLOCK, frames.reference[t]
    for i in range(live):
        node = np.uint32(tokens.lists[t % 2, i])
        slot = nodes[node, SLOT]
        for state in range(STATES):
            if slot < 0:
                margin = frames.silence[t]
            else:
                margin = margin_over(scored.logs[np.uint32(nodes[node, state]), frame], reference)
                margin = max(margin, GUESS_MARGIN) if guessed[np.uint32(slot)] else margin
            scores[node, state + 1] += margin
            best = max(best, scores[node, state + 1])
    return best


@kernel
def _move_on(
    tokens: _Tokens,
    leave: Floats,
    nodes: Ints,
    steps: Ints,
    step_scores: Floats,
    step_count: int,
    t: int,
    floor: np.float32,
) -> int:
    """List the nodes that outlive frame `t`, and pass tokens on to the next. Gives the new step count."""
    scores = tokens.scores
    tokens.counts[(t + 1) % 2] = 0
    for i in range(tokens.counts[t % 2]):
        node = np.uint32(tokens.lists[t % 2, i])
        if max(scores[node, 1], scores[node, 2], scores[node, 3]) < floor:
            scores[node, 1] = scores[node, 2] = scores[node, 3] = NEVER
            continue
        _enter(tokens, widen(node), t + 1, NEVER, widen(0))
        score = scores[node, STATES]
        if nodes[node, SLOT] >= 0:
            score += leave[nodes[node, PHONE], STATES - 1]
        if score >= floor:
            _record(steps, step_scores, step_count, widen(node), t + 1, tokens.links[node, STATES], score)
            for following in range(nodes[node, NEXT], nodes[node, NEXT] + nodes[node, NEXT_COUNT]):
                _enter(tokens, following, t + 1, score, step_count)
            step_count += 1
    return step_count


@kernel
def _enter(tokens: _Tokens, node: int, t: int, score: np.float32, link: int) -> None:
    at, side = np.uint32(node), t & 1
    held, held_link = tokens.scores[at, 0], tokens.links[at, 0]
    tokens.scores[at, 0] = max(score, held)
    tokens.links[at, 0] = np.int32(link) if score > held else held_link
    tokens.lists[side, np.uint32(tokens.counts[side])] = at
    tokens.counts[side] += tokens.listed_for[at] != t
    tokens.listed_for[at] = t


@kernel
def _record(
    steps: Ints, step_scores: Floats, at: int, node: int, end: int, previous: int, score: np.float32
) -> None:
    steps[at, NODE], steps[at, END], steps[at, PREVIOUS], step_scores[at] = node, end, previous, score


@compiled
def _trace_back(steps: Ints, step_scores: Floats, link: int) -> tuple[Ints, Floats]:
    length, at = 0, link
    while at > 0:
        length, at = length + 1, steps[at, PREVIOUS]
    path, scores = np.empty((length, 2), np.int32), np.empty(length, np.float32)
    for row in range(length - 1, -1, -1):
        path[row, NODE], path[row, END], scores[row] = steps[link, NODE], steps[link, END], step_scores[link]
        link = steps[link, PREVIOUS]
    return path, scores
