"""Viterbi beam search through a graph of words, beside a filler that stands for any other sound.

Scores are margins over the free phone loop, in nats, so the filler needs no model of its own. A path may
leave the text for the filler after any word, and come back at any word of the graph, for a price.
"""

from typing import NamedTuple

import numpy as np

from corpus.align.compiled import NEVER, Flags, Floats, Ints, compiled, inlined
from corpus.align.graph import NEXT, NEXT_COUNT, PHONE, RESUME, SLOT, Graph
from corpus.align.model import PHONE_COUNT, STATES, Model
from corpus.align.scoring import BLOCK, new_densities, score_codebook, senone_margin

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


class Frames(NamedTuple):
    features: Floats
    reference: Floats
    silence: Floats


class Ends(NamedTuple):
    """What is known of a path before it is searched for."""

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
    """Codebooks and senones are scored once a frame, and only if a live state needs them."""

    densities: Floats
    density_blocks: Ints
    margins: Floats
    margin_frames: Ints


@compiled
def search(
    model: Model, guessed: Flags, graph: Graph, frames: Frames, costs: Costs, ends: Ends, thorough: bool
) -> tuple[Ints, Floats]:
    """The best path, as rows of (node or FILLER, end frame), and its score at the end of each.

    Unless `thorough`, a path comes back to the text only while the best one is failing, which is cheap
    but may miss the first word or two.
    """
    nodes, size, frame_count = graph.nodes, len(graph.nodes), len(frames.reference)
    tokens = _Tokens(
        np.full((size, 1 + STATES), NEVER, np.float32),
        np.zeros((size, 1 + STATES), np.int32),
        np.empty((2, size), np.int32),
        np.zeros(2, np.int32),
        np.full(size, -1, np.int32),
    )
    scored = _Scored(
        new_densities(PHONE_COUNT),
        np.full(PHONE_COUNT, -1, np.int32),
        np.empty(len(model.weights), np.float32),
        np.full(len(model.weights), -1, np.int32),
    )
    steps = np.zeros((16 * frame_count + 2 * size, 3), np.int32)
    step_scores = np.zeros(len(steps), np.float32)
    step_count = 1

    filler, filler_link, filler_due = np.float32(0 if ends.lost else -costs.leaving), 0, ends.due
    if not ends.lost:
        index = np.searchsorted(graph.words, ends.due)
        for node in range(graph.pauses[index], graph.pauses[index] + 1 + 2 * graph.head_counts[index]):
            _enter(tokens, node, 0, np.float32(0), 0)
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


@inlined
def _jump_cost(costs: Costs, distance: int) -> float:
    if distance == 0:
        return 0.0
    return float(max(SKIP_COST, 4.0 + costs.jump * np.log(min(abs(distance), FAR))))


@compiled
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


@inlined
def _advance(
    tokens: _Tokens,
    scored: _Scored,
    model: Model,
    guessed: Flags,
    nodes: Ints,
    frames: Frames,
    steps: Ints,
    t: int,
    floor: np.float32,
) -> np.float32:
    """Take the tokens inside each live node through frame `t`. Gives the best score."""
    scores, links = tokens.scores, tokens.links
    best = NEVER
    for i in range(tokens.counts[t % 2]):
        node = tokens.lists[t % 2, i]
        phone, slot = nodes[node, PHONE], nodes[node, SLOT]
        in_word = slot >= 0 or nodes[node, RESUME] < 0
        for state in range(STATES - 1, -1, -1):
            score, arriving = scores[node, state + 1], scores[node, state]
            if slot >= 0:
                score += model.stay[phone, state]
                arriving += model.leave[phone, state - 1] if state else np.float32(0)
            elif state == 0:
                arriving -= PAUSE_COST
            if arriving > score:
                score, links[node, state + 1] = arriving, links[node, state]
            if score < floor or (in_word and t - steps[links[node, state + 1], END] >= MAX_PHONE_FRAMES):
                score = NEVER
            elif slot < 0:
                score += frames.silence[t]
            else:
                senone = nodes[node, state]
                if scored.margin_frames[senone] != t:
                    if scored.density_blocks[phone] != t // BLOCK:
                        scored.density_blocks[phone] = t // BLOCK
                        score_codebook(
                            model.codebooks, phone, frames.features, t - t % BLOCK, scored.densities
                        )
                    scored.margin_frames[senone] = t
                    scored.margins[senone] = senone_margin(
                        model.weights,
                        senone,
                        scored.densities,
                        phone * BLOCK + t % BLOCK,
                        frames.reference[t],
                    )
                score += (
                    max(scored.margins[senone], GUESS_MARGIN) if guessed[slot] else scored.margins[senone]
                )
            scores[node, state + 1] = score
            best = max(best, score)
        scores[node, 0] = NEVER
    return best


@inlined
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
        node = tokens.lists[t % 2, i]
        if max(scores[node, 1], scores[node, 2], scores[node, 3]) < floor:
            scores[node, 1] = scores[node, 2] = scores[node, 3] = NEVER
            continue
        _enter(tokens, node, t + 1, NEVER, 0)
        score = scores[node, STATES]
        if nodes[node, SLOT] >= 0:
            score += leave[nodes[node, PHONE], STATES - 1]
        if score >= floor:
            _record(steps, step_scores, step_count, node, t + 1, tokens.links[node, STATES], score)
            for following in range(nodes[node, NEXT], nodes[node, NEXT] + nodes[node, NEXT_COUNT]):
                _enter(tokens, following, t + 1, score, step_count)
            step_count += 1
    return step_count


@inlined
def _enter(tokens: _Tokens, node: int, t: int, score: np.float32, link: int) -> None:
    if score > tokens.scores[node, 0]:
        tokens.scores[node, 0], tokens.links[node, 0] = score, link
    if tokens.listed_for[node] != t:
        tokens.listed_for[node] = t
        tokens.lists[t % 2, tokens.counts[t % 2]] = node
        tokens.counts[t % 2] += 1


@inlined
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
