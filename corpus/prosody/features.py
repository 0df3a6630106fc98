"""What is measured of each word. "Before" and "after" mean the same speaker's neighbouring timed words."""

from typing import Literal, NamedTuple

# Raise it when the same words and audio would give other values.
MEASURES_VERSION = 2

Group = Literal["pause", "duration", "pitch", "energy", "other"]
Needs = Literal["times", "phones", "audio"]


class Feature(NamedTuple):
    name: str
    group: Group
    unit: str
    needs: Needs
    meaning: str


FEATURES = (
    Feature("pause_before_s", "pause", "s", "times", "the gap since the speaker's previous word"),
    Feature("pause_after_s", "pause", "s", "times", "the gap until the speaker's next word"),
    Feature("silence_after_s", "pause", "s", "times", "the gap until anyone speaks"),
    Feature(
        "since_pause_s", "pause", "s", "times", "from the speaker's last pause of 0.2 s to the word's end"
    ),
    Feature("word_s", "duration", "s", "times", "the word's duration"),
    Feature(
        "word_stretch", "duration", "log2", "times", "that over what is usual for its phones and speaker"
    ),
    Feature("last_vowel_s", "duration", "s", "phones", "the last vowel's duration"),
    Feature(
        "last_vowel_stretch", "duration", "log2", "phones", "that over what is usual for it and the speaker"
    ),
    Feature("rhyme_s", "duration", "s", "phones", "from the start of the last vowel to the word's end"),
    Feature(
        "rhyme_stretch", "duration", "log2", "phones", "that over what is usual for its phones and speaker"
    ),
    Feature("onset_stretch", "duration", "log2", "phones", "the same for all that precedes the last vowel"),
    Feature("longest_vowel_s", "duration", "s", "phones", "the longest vowel's duration"),
    Feature(
        "tempo_change", "duration", "log2", "times", "the next three words' stretch less the last three's"
    ),
    Feature("f0_hz", "pitch", "Hz", "audio", "the mean pitch"),
    Feature("f0_mean_st", "pitch", "semitones", "audio", "the mean pitch over the speaker's baseline"),
    Feature("f0_min_st", "pitch", "semitones", "audio", "the lowest pitch over the speaker's baseline"),
    Feature("f0_max_st", "pitch", "semitones", "audio", "the highest pitch over the speaker's baseline"),
    Feature("f0_first_st", "pitch", "semitones", "audio", "the first pitch over the speaker's baseline"),
    Feature("f0_last_st", "pitch", "semitones", "audio", "the last pitch over the speaker's baseline"),
    Feature("f0_range_st", "pitch", "semitones", "audio", "the highest pitch less the lowest"),
    Feature("f0_slope", "pitch", "semitones/s", "audio", "the slope of a line through the word's pitch"),
    Feature("f0_end_slope", "pitch", "semitones/s", "audio", "the same through its last 0.15 s of voice"),
    Feature(
        "f0_reset_st", "pitch", "semitones", "audio", "the first pitch after the word less the last before"
    ),
    Feature("f0_accent", "pitch", "deviations", "audio", "how far the pitch stands out from that around it"),
    Feature("voiced_s", "pitch", "s", "audio", "how long the word has a pitch"),
    Feature("rms_db", "energy", "dB", "audio", "the RMS energy, where full scale is 0"),
    Feature("energy_mean_db", "energy", "dB", "audio", "the RMS energy over the speaker's usual level"),
    Feature("energy_max_db", "energy", "dB", "audio", "the loudest frame over the speaker's usual level"),
    Feature("energy_end_db", "energy", "dB", "audio", "the last 0.1 s over the speaker's usual level"),
    Feature("energy_reset_db", "energy", "dB", "audio", "the next word's loudest frame less this word's"),
    Feature(
        "energy_accent", "energy", "deviations", "audio", "how far the energy stands out from that around it"
    ),
    Feature("speaker_change", "other", "0 or 1", "times", "someone else speaks before the speaker goes on"),
    Feature("others_after_s", "other", "s", "times", "how long others speak before the speaker goes on"),
    Feature("overlap", "other", "0 to 1", "times", "the share of the word during which others speak"),
    Feature("turn_s", "other", "s", "times", "from the turn's start to the word's end, up to 30"),
)
NAMES = tuple(feature.name for feature in FEATURES)
