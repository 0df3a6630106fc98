"""How much a word stands out, by small trees over its cues: those that ship, or those learnt from a user.

The shipped score estimates the class on the Helsinki Prosody Corpus's scale: 0 plain, 1 prominent, 2 highly
so. A learnt score is twice the chance that the user would mark the word.
"""

import json
from collections.abc import Collection, Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from corpus.labels.cues import Evidence, Measures, as_matrix, design, evidence_of
from corpus.labels.recipe import PROMINENCE_WEIGHTS, TOP_PROMINENCE, ProsodicCue
from corpus.prosody.speech import Floats, Ints
from corpus.support.trees import Trees


def score_prominence(
    measures: Measures, sentences: Ints, cues: Collection[ProsodicCue] = tuple(ProsodicCue)
) -> Floats:
    """Score words, given in reading order, from 0 to 2. A word that has none of the cues gets NaN."""
    scores = np.full(len(sentences), np.nan)
    for evidence, chosen in evidence_of(measures, cues).items():
        table = as_matrix(design(measures, sentences, evidence))
        scores[chosen] = blend(_shipped(evidence), table[chosen])
    return scores


def learner_inputs(measures: Measures, sentences: Ints, cues: Collection[ProsodicCue]) -> NDArray[np.float64]:
    """Return [word, cue] for a user's labeller. The first column is the shipped score, to start from."""
    table = design(measures, sentences, Evidence(tuple(cues), phones=True))
    return as_matrix({"prominence": score_prominence(measures, sentences, cues), **table})


def score_as_learnt(measures: Measures, sentences: Ints, cues: Collection[ProsodicCue], trees: str) -> Floats:
    """Score words by a user's trees, given as JSON. Trees that learnt from sound score no word without it."""
    scores = score_with(_parsed(trees), learner_inputs(measures, sentences, cues))
    return np.where(np.isnan(measures["rms_db"]) & (set(cues) != {ProsodicCue.DURATION}), np.nan, scores)


def score_with(trees: Trees, inputs: NDArray[np.float64]) -> Floats:
    scores: Floats = TOP_PROMINENCE * (1 + np.tanh(trees.log_odds(inputs) / 2)) / 2
    return scores


def blend(model: Sequence[tuple[float, Trees]], inputs: NDArray[np.float64]) -> Floats:
    """Average the scores of several sets of trees, each given with its share."""
    scores: Floats = np.sum([share * score_with(trees, inputs) for share, trees in model], axis=0)
    return scores


@cache
def _shipped(evidence: Evidence) -> list[tuple[float, Trees]]:
    """Read one model. The file has a line for each: its name, and then its shares and trees as JSON."""
    lines = dict(line.split(" ", 1) for line in PROMINENCE_WEIGHTS.read_text().splitlines())
    return [(share, Trees(*trees)) for share, trees in json.loads(lines[evidence.name])]


@lru_cache(maxsize=16)
def _parsed(trees: str) -> Trees:
    return Trees(*json.loads(trees))
