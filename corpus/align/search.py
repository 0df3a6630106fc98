"""Viterbi beam search through a graph of words, beside a filler that stands for any other sound.

Scores are margins over the free phone loop, so the filler needs no model of its own. A path may leave the
text for the filler after any word, and come back at any word of the graph, at a price that grows with the jump.
"""

from typing import NamedTuple

import numpy as np

from corpus.align.compiled import NEVER, Floats, Ints, compiled
from corpus.align.graph import NEXT, NEXT_COUNT, PHONE, RESUME, SLOT, Graph
from corpus.align.model import GAUSSIANS, PHONE_COUNT, STATES, STREAMS, Model
from corpus.align.scoring import BLOCK, score_codebook, senone_margin
from corpus.align.script import Script

# All in nats.
BEAM = 90.0
FILLER_MARGIN = np.float32(-1.0)
LEAVING_COST = 30.0
PAUSE_COST = 6.0
# A guessed pronunciation may be wrong in part, so none of its frames counts for less than this.
GUESS_MARGIN = np.float32(-5.0)

MAX_PHONE_FRAMES = 120
FILLER = -1
# Columns of a step: a node that a path has left.
NODE, END, PREVIOUS = range(3)


class Frames(NamedTuple):
    features: Floats
    reference: Floats
    silence: Floats


@compiled
def jump_cost(distance: int) -> float:
    if distance == 0:
        return 0.0
    return float((2.0 if distance > 0 else 8.0) + 3.0 * np.log(abs(distance)))


@compiled
def search(
    model: Model, script: Script, graph: Graph, frames: Frames, due: int, lost: bool, last: int, thorough: bool
) -> tuple[Ints, Floats]:
    """The best path, as rows of (node or FILLER, end frame), and its score at the end of each.

    It starts where word `due` is due, in the filler if `lost`, and pays for ending elsewhere than before word
    `last`, unless that is -1. Unless `thorough`, it comes back to the text only once the filler is winning,
    which is cheap but may miss a word or two.
    """
    nodes, frame_count = graph.nodes, len(frames.reference)
    # Per node, the token that is about to enter and one token per state: a score and the last step taken.
    scores = np.full((len(nodes), 1 + STATES), NEVER, np.float32)
    links = np.empty((len(nodes), 1 + STATES), np.int32)
    active, upcoming = np.empty(len(nodes), np.int32), np.empty(len(nodes), np.int32)
    listed = np.full(len(nodes), -1, np.int32)
    steps, step_scores = np.empty((64 * frame_count + len(nodes), 3), np.int32), np.empty(0, np.float32)
    step_scores = np.empty(len(steps), np.float32)
    densities = np.empty((PHONE_COUNT * BLOCK, STREAMS, GAUSSIANS), np.float32)
    scored_block = np.full(PHONE_COUNT, -1, np.int32)
    margins, margin_frame = np.empty(len(model.weights), np.float32), np.full(len(model.weights), -1, np.int32)

    steps[0, NODE], steps[0, END], steps[0, PREVIOUS], step_scores[0] = FILLER, 0, -1, 0
    step_count, count = 1, 0
    filler, filler_link, filler_due = np.float32(0 if lost else -LEAVING_COST), 0, due
    if not lost:
        index = np.searchsorted(graph.words, due)
        for node in range(graph.pauses[index], graph.pauses[index] + 1 + 2 * graph.head_counts[index]):
            count = _enter(scores, links, upcoming, listed, count, node, 0, np.float32(0), 0)
    best, floor = np.float32(0), np.float32(-BEAM)
    ending, ending_link = NEVER, -1

    for t in range(frame_count + 1):
        if step_count + len(nodes) + 1 > len(steps):
            steps, step_scores = np.concatenate((steps, steps)), np.concatenate((step_scores, step_scores))
        steps[step_count, NODE], steps[step_count, END], steps[step_count, PREVIOUS] = FILLER, t, filler_link
        step_scores[step_count] = filler
        if t == frame_count:
            if filler - (jump_cost(last - filler_due) if last >= 0 else 0) > ending:
                ending_link = step_count
            break
        if thorough or (filler >= best and frames.silence[min(t + 3, frame_count - 1)] < FILLER_MARGIN):
            for index, word in enumerate(graph.words):
                near = abs(word - filler_due) <= 4
                if near or thorough or (t + word) % 3 == 0:
                    score = np.float32(filler - jump_cost(word - filler_due))
                    first = graph.pauses[index] + 1
                    if score > floor:
                        for node in range(first, first + (1 + near) * graph.head_counts[index]):
                            count = _enter(scores, links, upcoming, listed, count, node, t, score, step_count)
            step_count += 1

        active, upcoming = upcoming, active
        filler += max(FILLER_MARGIN, frames.silence[t])
        best = filler
        for i in range(count):
            node = active[i]
            phone, slot = nodes[node, PHONE], nodes[node, SLOT]
            for state in range(STATES - 1, -1, -1):
                staying, arriving = scores[node, state + 1], scores[node, state]
                if slot >= 0:
                    staying += model.stay[phone, state]
                    arriving += model.leave[phone, state - 1] if state else np.float32(0)
                elif state == 0:
                    arriving -= np.float32(PAUSE_COST)
                if arriving > staying:
                    staying, links[node, state + 1] = arriving, links[node, state]
                if staying < floor or (slot >= 0 and t - steps[links[node, state + 1], END] >= MAX_PHONE_FRAMES):
                    staying = NEVER
                elif slot < 0:
                    staying += frames.silence[t]
                else:
                    senone = nodes[node, state]
                    if margin_frame[senone] != t:
                        if scored_block[phone] != t // BLOCK:
                            scored_block[phone] = t // BLOCK
                            score_codebook(model.codebooks, phone, frames.features, t - t % BLOCK, densities)
                        row = phone * BLOCK + t % BLOCK
                        margins[senone] = senone_margin(model.weights, senone, densities, row, frames.reference[t])
                        margin_frame[senone] = t
                    staying += max(margins[senone], GUESS_MARGIN) if script.guessed[slot] else margins[senone]
                scores[node, state + 1] = staying
                best = max(best, staying)
            scores[node, 0] = NEVER

        floor = best - np.float32(BEAM)
        active_count, count = count, 0
        for i in range(active_count):
            node = active[i]
            if max(scores[node, 1], scores[node, 2], scores[node, 3]) < floor:
                scores[node, 1] = scores[node, 2] = scores[node, 3] = NEVER
                continue
            count = _enter(scores, links, upcoming, listed, count, node, t + 1, NEVER, 0)
            score = scores[node, STATES]
            if nodes[node, SLOT] >= 0:
                score += model.leave[nodes[node, PHONE], STATES - 1]
            if score < floor:
                continue
            steps[step_count, NODE], steps[step_count, END] = node, t + 1
            steps[step_count, PREVIOUS], step_scores[step_count] = links[node, STATES], score
            for following in range(nodes[node, NEXT], nodes[node, NEXT] + nodes[node, NEXT_COUNT]):
                count = _enter(scores, links, upcoming, listed, count, following, t + 1, score, step_count)
            resume = nodes[node, RESUME]
            if resume >= 0:
                if score - LEAVING_COST > filler:
                    filler, filler_link, filler_due = np.float32(score - LEAVING_COST), step_count, resume
                if t + 1 == frame_count and (last < 0 or resume == last) and score > ending:
                    ending, ending_link = score, step_count
            step_count += 1

    return _trace_back(steps, step_scores, ending_link)


@compiled
def _enter(
    scores: Floats, links: Ints, upcoming: Ints, listed: Ints, count: int, node: int, t: int, score: float, link: int
) -> int:
    """Offer a token to a node and list the node for frame `t`. Gives the new length of the list."""
    if score > scores[node, 0]:
        scores[node, 0], links[node, 0] = score, link
    if listed[node] == t:
        return count
    listed[node], upcoming[count] = t, node
    return count + 1


@compiled
def _trace_back(steps: Ints, step_scores: Floats, link: int) -> tuple[Ints, Floats]:
    taken = []
    while link > 0:
        taken.append(link)
        link = steps[link, PREVIOUS]
    path, scores = np.empty((len(taken), 2), np.int32), np.empty(len(taken), np.float32)
    for row, step in enumerate(taken[::-1]):
        path[row, NODE], path[row, END], scores[row] = steps[step, NODE], steps[step, END], step_scores[step]
    return path, scores
