"""Which channel of a recording each speaker is on.

A speaker's own channel is loud during their words and quiet elsewhere. That holds whatever each microphone's
gain, with bleed from the other voices, and when the other speakers' words are not given.
"""

from collections.abc import Hashable, Sequence

import numpy as np

from corpus.audio.tracks import FRAME_RATE, MIX, Tracks, relative_decibels
from corpus.prosody.speech import Flags, Floats, Ints, SpokenRows

_SILENT_DB, _SPEECH_DB = -35, -15  # under a channel's loud speech
# Frames of silence that are assumed outside the words, since there may be no others.
_ASSUMED_PAUSE = 5
_CLEAR_DB = 3
# A word is heard on another channel if that is so much louder throughout it.
_ELSEWHERE_DB, _LEAST_ELSEWHERE = 10, 0.03
_COVERED = 0.8
# What CTM files and people call the two channels.
_NAMES = ({"a": 1, "b": 2}, {"1": 1, "2": 2}, {"0": 1, "1": 2}, {"l": 1, "r": 2}, {"left": 1, "right": 2})


def own_channels(speech: SpokenRows, tracks: Tracks) -> Ints:
    """Return each speaker's row of `tracks.rows()`: their own channel, or the mix if they have none."""
    rows = np.full(len(speech.speaker_names), MIX)
    power = tracks.rows().power[1:]
    if not power.size:
        return rows
    levels = relative_decibels(power).clip(_SILENT_DB, 0).astype(np.float64)
    first, last = (
        np.rint(times * FRAME_RATE).clip(0, levels.shape[1]).astype(np.int64)
        for times in (speech.starts, speech.ends)
    )
    voices = _coverage(first, last, levels.shape[1])
    named = _named(speech.speaker_names) if len(levels) == 2 else {}
    for speaker, name in enumerate(speech.speaker_names):
        words = (speech.speakers == speaker) & (last > first)
        if not words.any():
            continue
        own = _coverage(first[words], last[words], levels.shape[1])
        contrast = _contrast(levels, own > 0)
        channel = int(contrast.argmax())
        if _is_on_others(levels, channel, first[words], last[words], own > 0, voices > own):
            continue
        rows[speaker] = channel + 1 if np.ptp(contrast) >= _CLEAR_DB else named.get(name, MIX)
    return rows


def _coverage(first: Ints, last: Ints, length: int) -> Ints:
    """Count the words that each frame lies in."""
    return np.cumsum(np.bincount(first, minlength=length + 1) - np.bincount(last, minlength=length + 1))[:-1]


def _contrast(levels: Floats, speaking: Flags) -> Floats:
    """Return how much louder each channel is during the words than outside them."""
    outside = levels[:, ~speaking]
    quiet = (outside.sum(axis=1) + _ASSUMED_PAUSE * _SILENT_DB) / (outside.shape[1] + _ASSUMED_PAUSE)
    contrast: Floats = levels[:, speaking].mean(axis=1) - quiet
    return contrast


def _is_on_others(
    levels: Floats, channel: int, first: Ints, last: Ints, speaking: Flags, others_speak: Flags
) -> bool:
    """Tell whether the words take in another channel's speech too, as when a transcript names no speakers."""
    for other in np.delete(levels, channel, axis=0):
        lead = np.where(others_speak, 0, other - levels[channel])
        so_far = np.concatenate([[0], np.cumsum(lead)])
        elsewhere = (so_far[last] - so_far[first]) / (last - first) > _ELSEWHERE_DB
        its_speech = (lead > _ELSEWHERE_DB) & (other > _SPEECH_DB)
        if (
            elsewhere.mean() >= _LEAST_ELSEWHERE
            and (speaking & its_speech).sum() > _COVERED * its_speech.sum()
        ):
            return True
    return False


def _named(speakers: Sequence[Hashable]) -> dict[Hashable, int]:
    """Where the sound does not tell, speakers who are all named after channels are on those."""
    names = {speaker: str(speaker).lower() for speaker in speakers}
    rows = next((rows for rows in _NAMES if rows.keys() >= set(names.values())), None)
    return {speaker: rows[name] for speaker, name in names.items()} if rows else {}
