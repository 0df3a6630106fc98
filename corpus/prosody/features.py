"""The one list of what is measured of each word. The catalogue, the views and the manual follow it.

To add a measure, add a `Feature` with a `compute` function at the end, and raise `MEASURES_VERSION`.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from corpus.audio.tracks import Tracks
    from corpus.prosody.speech import Columns, Floats, SpokenRows

# Raise it when the same words and audio would give other values, or more of them.
MEASURES_VERSION = 3

Group = Literal["pause", "duration", "pitch", "energy", "other"]
Needs = Literal["times", "phones", "audio"]


class Feature(NamedTuple):
    """A measure. Its `meaning` is a definition that can be cited alone.

    `compute` takes a recording's spoken words, the measures found so far, and its pitch and power, if it has
    audio. It returns a value for each word. Measures without it share their work in turns.py, durations.py
    and contours.py.
    """

    name: str
    group: Group
    unit: str
    needs: Needs
    meaning: str
    compute: "Callable[[SpokenRows, Columns, Tracks | None], Floats] | None" = None


# fmt: off
FEATURES = (
    Feature(
        "pause_before_s", "pause", "s", "times",
        "The time from the end of the same speaker's previous word to the start of this one",
    ),
    Feature(
        "pause_after_s", "pause", "s", "times",
        "The time from the end of the word to the start of the same speaker's next word",
    ),
    Feature(
        "silence_after_s", "pause", "s", "times",
        "The time from the end of the word until anyone speaks; 0 if someone is speaking then",
    ),
    Feature(
        "since_pause_s", "pause", "s", "times",
        "The time from the end of the speaker's last pause of 0.2 s or more to the end of the word",
    ),
    Feature(
        "word_s", "duration", "s", "times",
        "The time from the start of the word to its end",
    ),
    Feature(
        "word_stretch", "duration", "log2", "times",
        "log2 of the word's duration divided by the duration expected of its phones and speaker; 1 is "
        "twice as long",
    ),
    Feature(
        "last_vowel_s", "duration", "s", "phones",
        "The duration of the word's last vowel",
    ),
    Feature(
        "last_vowel_stretch", "duration", "log2", "phones",
        "log2 of the last vowel's duration divided by the duration expected of that vowel and speaker; 1 "
        "is twice as long",
    ),
    Feature(
        "rhyme_s", "duration", "s", "phones",
        "The duration of the final rhyme, from the start of the word's last vowel to the end of the word",
    ),
    Feature(
        "rhyme_stretch", "duration", "log2", "phones",
        "log2 of the duration of the word's last vowel and the phones after it, divided by the duration "
        "expected of those phones and the speaker",
    ),
    Feature(
        "onset_stretch", "duration", "log2", "phones",
        "log2 of the duration of all the word's phones before its last vowel, divided by the duration "
        "expected of those phones and the speaker",
    ),
    Feature(
        "longest_vowel_s", "duration", "s", "phones",
        "The duration of the word's longest vowel",
    ),
    Feature(
        "tempo_change", "duration", "log2", "times",
        "log2 of the ratio of actual to expected duration over the speaker's next three words, minus the "
        "same over this word and the two before it; above 0, the speaker slows down",
    ),
    Feature(
        "f0_hz", "pitch", "Hz", "audio",
        "The mean fundamental frequency (F0) of the word's voiced frames",
    ),
    Feature(
        "f0_mean_st", "pitch", "semitones", "audio",
        "The word's mean F0 above the speaker's baseline, which is the 10th percentile of their F0",
    ),
    Feature(
        "f0_min_st", "pitch", "semitones", "audio",
        "The word's lowest F0 above the speaker's baseline, which is the 10th percentile of their F0",
    ),
    Feature(
        "f0_max_st", "pitch", "semitones", "audio",
        "The word's highest F0 above the speaker's baseline, which is the 10th percentile of their F0",
    ),
    Feature(
        "f0_first_st", "pitch", "semitones", "audio",
        "The mean F0 of the word's first three voiced frames above the speaker's baseline, which is the "
        "10th percentile of their F0",
    ),
    Feature(
        "f0_last_st", "pitch", "semitones", "audio",
        "The mean F0 of the word's last three voiced frames above the speaker's baseline, which is the "
        "10th percentile of their F0",
    ),
    Feature(
        "f0_range_st", "pitch", "semitones", "audio",
        "The word's highest F0 minus its lowest",
    ),
    Feature(
        "f0_slope", "pitch", "semitones/s", "audio",
        "The slope of the least-squares line through the F0 of the word's voiced frames",
    ),
    Feature(
        "f0_end_slope", "pitch", "semitones/s", "audio",
        "The slope of the least-squares line through the F0 of the word's last 0.15 s of voiced frames",
    ),
    Feature(
        "f0_reset_st", "pitch", "semitones", "audio",
        "The F0 with which the speaker's next word begins minus the F0 with which this word ends; on "
        "either side, up to two words without voice are passed over",
    ),
    Feature(
        "f0_accent", "pitch", "deviations", "audio",
        "The most by which F0 smoothed over about 0.15 s exceeds F0 smoothed over about 1 s within the "
        "word, in standard deviations of the speaker's F0",
    ),
    Feature(
        "voiced_s", "pitch", "s", "audio",
        "The total duration of the word's voiced frames",
    ),
    Feature(
        "rms_db", "energy", "dB", "audio",
        "The word's root-mean-square amplitude up to 8 kHz, where 0 is full scale",
    ),
    Feature(
        "energy_mean_db", "energy", "dB", "audio",
        "The word's mean power relative to the mean power of the speaker's words in the recording",
    ),
    Feature(
        "energy_max_db", "energy", "dB", "audio",
        "The power of the word's loudest 10 ms frame relative to the mean power of the speaker's words in "
        "the recording",
    ),
    Feature(
        "energy_end_db", "energy", "dB", "audio",
        "The mean power of the word's last 0.1 s relative to the mean power of the speaker's words in the "
        "recording",
    ),
    Feature(
        "energy_reset_db", "energy", "dB", "audio",
        "The power of the loudest frame of the speaker's next word relative to that of this word's loudest "
        "frame",
    ),
    Feature(
        "energy_accent", "energy", "deviations", "audio",
        "The most by which the fourth root of power smoothed over about 0.15 s exceeds the same smoothed "
        "over about 1 s within the word, in the speaker's standard deviations",
    ),
    Feature(
        "speaker_change", "other", "0 or 1", "times",
        "Whether someone else starts a word before the speaker's next word, or the speaker says no more",
    ),
    Feature(
        "others_after_s", "other", "s", "times",
        "The time for which others speak between the end of the word and the start of the same speaker's "
        "next word",
    ),
    Feature(
        "overlap", "other", "0 to 1", "times",
        "The share of the word's duration during which someone else speaks too",
    ),
    Feature(
        "turn_s", "other", "s", "times",
        "The time from the start of the speaker's turn to the end of the word, up to 30 s",
    ),
    Feature(
        "f0_vowel_st", "pitch", "semitones", "audio",
        "The mean F0 of the word's vowel with the most energy, above the speaker's baseline; without "
        "phones, the voiced frames within 6 dB of the loudest stand for that vowel",
    ),
    Feature(
        "f0_vowel_change_st", "pitch", "semitones", "audio",
        "The mean F0 of the second half of the word's vowel with the most energy, minus that of its "
        "first half",
    ),
    Feature(
        "f0_rise_st", "pitch", "semitones", "audio",
        "The most by which F0 in the word exceeds F0 earlier in the word",
    ),
)
# fmt: on
NAMES = tuple(feature.name for feature in FEATURES)

# Each syllable has these of its word's measures, taken over its own frames.
SYLLABLE_NAMES = (
    *("f0_hz", "f0_mean_st", "f0_max_st", "f0_range_st", "f0_slope"),
    *("rms_db", "energy_mean_db", "energy_max_db"),
)
