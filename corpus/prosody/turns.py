"""Pauses and turns: where a word lies among its speaker's words and everyone else's."""

import numpy as np

from corpus.prosody.speech import Columns, Flags, Floats, SpokenRows, microseconds, ratio

PAUSE_S = 0.2
# Beyond this, the length of a turn would tell a model only how far into a monologue it is.
LONGEST_TURN_S = 30


def measure_turns(speech: SpokenRows) -> Columns:
    starts, next_starts = speech.starts, speech.shifted(speech.starts, 1)
    ends = np.fmin(speech.ends, next_starts)  # nobody speaks over themselves
    pauses = microseconds(next_starts - ends)
    pauses_before = speech.shifted(pauses, -1)

    ordered = np.sort(starts)
    begun = np.searchsorted(ordered, ends) + (starts == ends)
    changes = np.isnan(pauses) | (np.searchsorted(ordered, next_starts) > begun)

    edges = np.concatenate([starts, ends])
    order = np.argsort(edges, kind="stable")
    times, voices = edges[order], np.cumsum(np.where(order < len(starts), 1, -1))

    def time_with(least_voices: int, since: Floats, until: Floats) -> Floats:
        so_far = np.concatenate([[0], np.cumsum(np.diff(times) * (voices[:-1] >= least_voices))])
        return microseconds(np.interp(until, times, so_far) - np.interp(since, times, so_far))

    latest = np.searchsorted(times, ends, side="right") - 1
    silences = np.where(voices[latest] > 0, 0, np.append(times, np.nan)[latest + 1] - ends)
    return {
        "pause_before_s": pauses_before,
        "pause_after_s": pauses,
        "silence_after_s": np.minimum(microseconds(silences), np.nan_to_num(pauses, nan=np.inf)),
        "since_pause_s": _since(speech, ~(pauses_before < PAUSE_S)),
        "speaker_change": changes.astype(np.float64),
        "others_after_s": time_with(1, ends, next_starts),
        "overlap": np.nan_to_num(ratio(time_with(2, starts, ends), microseconds(ends - starts))).clip(0, 1),
        "turn_s": np.minimum(_since(speech, np.roll(changes, 1)), LONGEST_TURN_S),
    }


def _since(speech: SpokenRows, begins: Flags) -> Floats:
    """Measure the time from the start of the current stretch of words to each word's end."""
    return speech.ends - speech.starts[np.maximum.accumulate(np.where(begins, np.arange(len(speech)), 0))]
