"""How much a word stands out: a weighted sum of its duration, pitch and energy, and its neighbours'.

The score is the expected class on the Helsinki Prosody Corpus's scale: 0 plain, 1 prominent, 2 highly so.
"""

import json
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from corpus.labels.paper import starts_of
from corpus.labels.recipe import PROMINENCE_WEIGHTS
from corpus.prosody.speech import Columns, Floats, Ints, ratio, shifted

# A pause this long ends a phrase for certain; a shorter one, in proportion.
_PHRASE_PAUSE_S = 0.1
_LOG_FLOOR_S = 0.03
_STEEPEST = 60
_MOST_DEVIATIONS = 3


class Evidence(NamedTuple):
    """Whether a word has audio and phones. Each combination is scored with weights of its own."""

    audio: bool
    phones: bool

    @property
    def name(self) -> str:
        return "+".join(["times", *["phones"] * self.phones, *["audio"] * self.audio])


EVIDENCE = tuple(Evidence(audio, phones) for audio in (True, False) for phones in (True, False))


def score_prominence(measures: Mapping[str, Floats], speakers: Ints) -> Floats:
    """Score words, given in spoken order, from 0 to 2.

    Each recording must number its speakers apart from those of the others, since a speaker's adjacent words
    are taken for neighbours.
    """
    order = np.argsort(speakers, kind="stable")
    measures = {name: values[order] for name, values in measures.items()}
    has_audio, has_phones = ~np.isnan(measures["rms_db"]), ~np.isnan(measures["rhyme_s"])
    scores = np.full(len(order), np.nan)
    for evidence in EVIDENCE:
        chosen = (has_audio == evidence.audio) & (has_phones == evidence.phones)
        if chosen.any():
            model = _models()[evidence.name]
            table = design(measures, speakers[order], evidence, model["scales"])
            scores[order[chosen]] = expected_class(table, model)[chosen]
    return scores


def with_sentence_ends(measures: Mapping[str, Floats], sentences: Ints) -> Columns:
    """Give each sentence's last word at least the pause of a phrase's end.

    Its measured pause may be 0, since some aligners count silence into the word.
    """
    pauses, is_last = measures["pause_after_s"], np.roll(starts_of(sentences), -1)
    return {**measures, "pause_after_s": np.where(is_last, np.fmax(pauses, _PHRASE_PAUSE_S), pauses)}


def cues(measures: Mapping[str, Floats], evidence: Evidence) -> Columns:
    final, word_s = _finality(measures), measures["word_s"]
    # Whatever a word gains before a pause is taken off again: in its rhyme if that is known, or else overall.
    lengthening = _excess(word_s, measures["word_stretch"])
    if evidence.phones:
        of_rhyme = _excess(measures["rhyme_s"], measures["rhyme_stretch"])
        lengthening = np.where(np.isnan(of_rhyme), lengthening, np.minimum(of_rhyme, word_s))
    seconds = word_s - final * lengthening
    found = {
        "duration": np.log(seconds + _LOG_FLOOR_S),
        "long_duration": np.maximum(seconds, 0.3),
        "stretch": measures["word_stretch"] + np.log2(ratio(np.maximum(seconds, 0.01), word_s)),
    }
    if evidence.phones:
        longest, last = measures["longest_vowel_s"], measures["last_vowel_s"]
        of_vowel = np.where(longest == last, _excess(last, measures["last_vowel_stretch"]), 0)
        found["vowel"] = np.log(longest - final * of_vowel + _LOG_FLOOR_S)
        found["onset_stretch"] = measures["onset_stretch"]
    if not evidence.audio:
        return found
    voiced = ratio(measures["voiced_s"], word_s)
    as_measured = (
        "f0_accent f0_mean_st f0_max_st f0_min_st f0_first_st f0_last_st energy_accent energy_max_db"
    )
    return found | {
        **{name: measures[name] for name in as_measured.split()},
        "energy_mean_db": measures["energy_mean_db"],
        "high_f0_accent": np.maximum(measures["f0_accent"], 0.6),
        "high_energy_accent": np.maximum(measures["energy_accent"], 0.7),
        "f0_range": np.sqrt(measures["f0_range_st"]),
        "f0_slope": measures["f0_slope"].clip(-_STEEPEST, _STEEPEST),
        "f0_end_slope": measures["f0_end_slope"].clip(-_STEEPEST, _STEEPEST),
        "energy_end_db": measures["energy_end_db"] * (1 - final),
        "voiced_share": voiced,
        "voiced_duration": np.log(voiced * seconds + _LOG_FLOOR_S),
    }


def design(
    measures: Mapping[str, Floats], speakers: Ints, evidence: Evidence, scales: Mapping[str, list[float]]
) -> Columns:
    """Build the model's design matrix from the cues of each word and its neighbours.

    A cue is standardised by its mean and deviation in `scales`, and a missing one counts as the mean.
    """
    final = _finality(measures)
    initial = np.nan_to_num(shifted(final, speakers, -1), nan=1)
    table = {"initial": initial}
    for name, values in cues(measures, evidence).items():
        mean, deviation = scales[name]
        table[name] = own = np.nan_to_num((values - mean) / deviation).clip(
            -_MOST_DEVIATIONS, _MOST_DEVIATIONS
        )
        # A word is heard against its neighbours within the phrase.
        table[f"previous {name}"] = np.nan_to_num(shifted(own, speakers, -1)) * (1 - initial)
        table[f"next {name}"] = np.nan_to_num(shifted(own, speakers, 1)) * (1 - final)
    return table


def expected_class(table: Columns, model: Mapping[str, Any]) -> Floats:
    total = sum(weight * table[name] for name, weight in model["weights"].items())
    chances = [(1 + np.tanh((total + intercept) / 2)) / 2 for intercept in model["intercepts"]]
    score: Floats = np.sum(chances, axis=0)
    return score


def _finality(measures: Mapping[str, Floats]) -> Floats:
    final: Floats = np.nan_to_num(measures["pause_after_s"] / _PHRASE_PAUSE_S, nan=1).clip(0, 1)
    return final


def _excess(seconds: Floats, stretch: Floats) -> Floats:
    """Return the seconds by which a duration exceeds the expected one, given its log2 `stretch`."""
    excess: Floats = seconds * (1 - np.exp2(-np.maximum(stretch, 0)))
    return excess


@cache
def _models() -> Any:
    return json.loads(PROMINENCE_WEIGHTS.read_text())
