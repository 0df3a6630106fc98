"""What a labeller hears of each word: its duration, pitch and energy, and how its neighbours' differ.

Nothing here tells which word it is. Nothing but the speaker's baselines comes from outside its sentence.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpus.labels.paper import starts_of
from corpus.labels.recipe import ProsodicCue
from corpus.prosody.speech import Columns, Flags, Floats, Ints, ratio, shifted, sums

Measures = Mapping[str, Floats]

# A pause this long ends a phrase for certain; a shorter one, in proportion.
_PHRASE_PAUSE_S = 0.1
_LOG_FLOOR_S = 0.03
_DECIMALS = 4  # so that rounding error, which differs between processors, decides no split of a tree
_PITCHES = (
    "f0_accent f0_mean_st f0_max_st f0_min_st f0_first_st f0_last_st f0_range_st f0_vowel_st "
    "f0_vowel_change_st f0_rise_st"
).split()


class Evidence(NamedTuple):
    """The cues that a word is scored by, and whether its durations come with phones."""

    cues: tuple[ProsodicCue, ...]
    phones: bool

    @property
    def name(self) -> str:
        return "+".join([*self.cues, *["phones"] * self.phones])


def evidence_of(measures: Measures, cues: Collection[ProsodicCue]) -> dict[Evidence, Flags]:
    """Group words by which of the cues they have. A word without audio has only its duration."""
    has_audio, has_phones = ~np.isnan(measures["rms_db"]), ~np.isnan(measures["rhyme_s"])
    groups: dict[Evidence, Flags] = {}
    for audio in (True, False):
        heard = tuple(cue for cue in ProsodicCue if cue in cues and (audio or cue == ProsodicCue.DURATION))
        for phones in (True, False):
            if heard and (chosen := (has_audio == audio) & (has_phones == phones)).any():
                evidence = Evidence(heard, phones and ProsodicCue.DURATION in heard)
                groups[evidence] = groups.get(evidence, False) | chosen
    return groups


def design(measures: Measures, sentences: Ints, evidence: Evidence) -> Columns:
    """Return the cues of words, given in reading order, and how they differ from their neighbours'.

    A word's neighbours are those in its phrase, which a pause or the sentence's end closes.
    """
    groups = np.cumsum(starts_of(sentences), dtype=np.int64)
    final = np.nan_to_num(measures["pause_after_s"] / _PHRASE_PAUSE_S, nan=1).clip(0, 1)
    # The measured pause may be 0 there, since some aligners count silence into a word.
    final[is_last := np.roll(starts_of(sentences), -1)] = 1
    phrases = np.cumsum(np.roll(final, 1) >= 1, dtype=np.int64)
    own: Columns = {}
    if ProsodicCue.DURATION in evidence.cues:
        own |= _durations(measures, final, evidence.phones)
    if ProsodicCue.PITCH in evidence.cues:
        own |= {name: measures[name] for name in _PITCHES}
        own["f0_change"] = measures["f0_last_st"] - measures["f0_first_st"]
        if ProsodicCue.DURATION in evidence.cues:  # these tell how long a word is, too
            own["f0_end_slope"] = measures["f0_end_slope"]
            own["voiced_share"] = ratio(measures["voiced_s"], measures["word_s"])
            own["voiced_duration"] = np.log(own["voiced_share"] * np.exp(own["duration"]) + _LOG_FLOOR_S)
    if ProsodicCue.ENERGY in evidence.cues:
        own |= _energies(measures, groups, final)
    table = {"initial": np.roll(final, 1), "final": final, "last": is_last.astype(np.float64), **own}
    for name, values in own.items():
        table[f"{name} over previous"] = values - shifted(values, phrases, -1)
        table[f"{name} over next"] = values - shifted(values, phrases, 1)
    return table


def as_matrix(table: Columns) -> NDArray[np.float64]:
    """Return [word, cue], as trees take it."""
    return np.array(list(table.values())).round(_DECIMALS).T


def _durations(measures: Measures, final: Floats, phones: bool) -> Columns:
    word_s = measures["word_s"]
    # Whatever a word gains before a pause is taken off again: in its rhyme if that is known, or else overall.
    lengthening = _excess(word_s, measures["word_stretch"])
    if phones:
        of_rhyme = _excess(measures["rhyme_s"], measures["rhyme_stretch"])
        lengthening = np.where(np.isnan(of_rhyme), lengthening, np.minimum(of_rhyme, word_s))
    seconds = word_s - final * lengthening
    found = {
        "duration": np.log(seconds + _LOG_FLOOR_S),
        "stretch": measures["word_stretch"] + np.log2(ratio(np.maximum(seconds, 0.01), word_s)),
    }
    if phones:
        longest, last = measures["longest_vowel_s"], measures["last_vowel_s"]
        of_vowel = np.where(longest == last, _excess(last, measures["last_vowel_stretch"]), 0)
        found["vowel"] = np.log(longest - final * of_vowel + _LOG_FLOOR_S)
        found["onset_stretch"] = measures["onset_stretch"]
    return found


def _energies(measures: Measures, sentences: Ints, final: Floats) -> Columns:
    """Count energy from the sentence's own, since a clip's level says nothing of its speaker's effort."""
    known = ~np.isnan(mean := measures["energy_mean_db"])
    level = 10 * np.log10(
        ratio(sums(sentences, np.where(known, 10 ** (mean / 10), 0)), sums(sentences, known))
    )
    return {
        "energy_accent": measures["energy_accent"],
        "energy_mean": mean - level[sentences],
        "energy_max": measures["energy_max_db"] - level[sentences],
        "energy_end": np.where(final < 1, measures["energy_end_db"] - level[sentences], np.nan),
    }


def _excess(seconds: Floats, stretch: Floats) -> Floats:
    """Return the seconds by which a duration exceeds the expected one, given its log2 `stretch`."""
    excess: Floats = seconds * (1 - np.exp2(-np.maximum(stretch, 0)))
    return excess
