"""Pool a speaker's clips, which are each too short to show what is usual for that speaker.

The clips are laid end to end and measured as one recording, so they get the baselines that it would.
"""

import zlib
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from corpus.audio.pitch import PitchRange
from corpus.audio.tracks import FRAME_RATE, Tracks
from corpus.prosody.registers import dividing_pitch
from corpus.prosody.speech import Baselines, Flags, Floats, baseline_key
from corpus.prosody.voices import PITCH_RANGE, POWER
from corpus.prosody.words import TimedWord, measure_words, own_channel

LONGEST_CLIP_S = 60
# More would change the baselines by less than can be heard, and cost time and memory.
POOLED_S = 600

_Key = TypeVar("_Key")
_SPEAKER, _OTHERS = "", "others"


class PooledClip(NamedTuple):
    """Everyone's words in a short recording, its tracks if it has audio, and the label of one speaker."""

    words: Sequence[TimedWord]
    tracks: Tracks | None
    speaker: Hashable


class PoolBaselines(NamedTuple):
    """The baselines of all of a pool's clips, and of its low and its high voice if a pitch divides two."""

    of_all: Baselines
    divide: float | None = None
    of_voices: Sequence[Baselines] = ()

    def for_clip(self, clip: PooledClip) -> Baselines:
        """Choose the baselines of the voice in a clip, which need not be among the pooled ones."""
        if self.divide is None or not len(semitones := _semitones(clip)):
            return self.of_all
        return self.of_voices[int(np.median(semitones) > self.divide)]


def is_clip(duration_s: float) -> bool:
    """Tell whether a recording is so short that its speakers' baselines are pooled."""
    return duration_s <= LONGEST_CLIP_S


def choose_pool(clips: Iterable[tuple[float, str, _Key]]) -> list[_Key]:
    """Choose among a speaker's clips, each given as its duration, name and key. One alone makes no pool.

    The choice is as if at random, but depends on nothing except the clips.
    """
    chosen, total = [], 0.0
    for duration_s, _, key in sorted(clips, key=lambda clip: (_shuffled(clip[0]), clip[1])):
        if total < POOLED_S:
            chosen.append(key)
            total += duration_s
    return chosen if len(chosen) > 1 else []


def pool_baselines(
    clips: Sequence[PooledClip], pitch_range: PitchRange | None, is_one_person: bool
) -> PoolBaselines:
    """Pool clips. Unless they are known to be one person's, two voices that plainly differ are kept apart."""
    of_all = _usual(clips, pitch_range)
    pitches = [] if is_one_person else [_semitones(clip) for clip in clips]
    if (divide := dividing_pitch(pitches)) is None:
        return PoolBaselines(of_all)
    voices: list[list[PooledClip]] = [[], []]
    for clip, semitones in zip(clips, pitches, strict=True):
        if len(semitones):
            voices[int(np.median(semitones) > divide)].append(clip)
    return PoolBaselines(of_all, divide, [_usual(own, pitch_range) for own in voices])


def _usual(clips: Sequence[PooledClip], pitch_range: PitchRange | None) -> Baselines:
    """Return what is usual for the speaker of these clips: their pitch range, baseline and durations."""
    pooled = {baseline_key(PITCH_RANGE, _SPEAKER): pitch_range} if pitch_range else {}
    clips = [clip for clip in clips if any(word.speaker == clip.speaker for word in clip.words)]
    heard = [clip for clip in clips if clip.tracks is not None and clip.tracks.power.size]
    if len(heard) < len(clips):
        measure_words(_joined_words(clips, [LONGEST_CLIP_S] * len(clips)), baselines=pooled)
    if heard:
        channels = [_levelled(clip) for clip in heard]
        words = _joined_words(heard, [len(each.power) / FRAME_RATE for each in channels])
        tracks = Tracks(*(np.concatenate(each) for each in zip(*channels, strict=True)))
        measure_words(words, tracks, baselines=pooled)
    # A microphone's gain may differ from clip to clip, so each keeps its own level.
    pooled.pop(baseline_key(POWER, _SPEAKER), None)
    suffix = baseline_key("", _SPEAKER)
    return {key.removesuffix(suffix): value for key, value in pooled.items() if key.endswith(suffix)}


def baselines_of(speakers: Mapping[str, Baselines]) -> Baselines:
    """Join the baselines of a recording's speakers, given by label, as `measure_words` takes them."""
    return {
        baseline_key(name, label): value for label, own in speakers.items() for name, value in own.items()
    }


def _shuffled(duration_s: float) -> int:
    return zlib.crc32(f"{duration_s:.3f}".encode())


def _levelled(clip: PooledClip) -> Tracks:
    """Return the speaker's channel, with the mean power of their words made 1."""
    assert clip.tracks is not None
    channel = own_channel(clip.words, clip.tracks, clip.speaker)
    speaking = _speaking(clip, len(channel.power))
    level = channel.power[speaking].mean() if speaking.any() else 0
    return channel._replace(power=channel.power / (level or 1))


def _semitones(clip: PooledClip) -> Floats:
    """Return the first pass's pitch in the voiced frames of the speaker's words, above 1 Hz."""
    if clip.tracks is None or not any(word.speaker == clip.speaker for word in clip.words):
        return np.zeros(0)
    hertz = own_channel(clip.words, clip.tracks, clip.speaker).f0_hz
    semitones: Floats = 12 * np.log2(hertz[_speaking(clip, len(hertz)) & ~np.isnan(hertz)], dtype=float)
    return semitones


def _speaking(clip: PooledClip, frames: int) -> Flags:
    speaking = np.zeros(frames, bool)
    for word in clip.words:
        if word.speaker == clip.speaker and word.start_s is not None and word.end_s is not None:
            speaking[max(round(word.start_s * FRAME_RATE), 0) : max(round(word.end_s * FRAME_RATE), 0)] = True
    return speaking


def _joined_words(clips: Sequence[PooledClip], durations: Sequence[float]) -> list[TimedWord]:
    """Put the clips' words on one timeline. Those past the end of their audio would fall in the next clip."""
    offsets = np.cumsum([0, *durations]).tolist()
    return [
        TimedWord(text, start + offset, end + offset, _SPEAKER if who == clip.speaker else _OTHERS, phones)
        for clip, offset, duration_s in zip(clips, offsets, durations, strict=False)
        for text, start, end, who, phones, _ in clip.words
        if start is not None and end is not None and start < duration_s
    ]
