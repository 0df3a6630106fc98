"""Features and prominence of words whose truth is known."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus.audio.tracks import Tracks
from corpus.labels.prominence import score_prominence
from corpus.labels.recipe import LabelRecipe, ProsodicCue
from corpus.prosody.features import FEATURES, NAMES
from corpus.prosody.words import TimedWord, measure_words
from corpus.records.timing import Phone

pytestmark = pytest.mark.filterwarnings("error")
NAN = np.nan


def measured(words, tracks=None):
    return dict(zip(NAMES, measure_words(words, tracks).astype(float).T, strict=True))


def near(expected, tolerance=1e-4):
    return pytest.approx(expected, abs=tolerance, nan_ok=True)


def cats(count=60, lengths=None, pauses=None, speaker="", tempo=1):
    """The word `cat` over and over. Dictionaries by index give other phone lengths, and pauses after."""
    words, now = [], 0
    for index in range(count):
        edges = now + tempo * np.cumsum([0, *(lengths or {}).get(index, (0.08, 0.08, 0.06))])
        phones = list(map(Phone, ["K", "AE1", "T"], edges, edges[1:]))
        words.append(TimedWord("cat", edges[0], edges[-1], speaker, phones))
        now = edges[-1] + (pauses or {}).get(index, 0)
    return words


def level_tracks(words, hertz=100):
    frames = round(100 * max(word.end_s for word in words))
    return Tracks(np.full(frames, hertz, np.float32), np.full(frames, 0.01, np.float32))


def frames_of(word):
    return slice(round(100 * word.start_s), round(100 * word.end_s))


MEETING = [
    TimedWord("So", 0, 1, "A"),
    TimedWord("um", None, None, "A"),
    TimedWord("we", 1.1, 2, "A"),
    TimedWord("begin", 4, 5, "A"),
    TimedWord("yes", 1.55, 2.5, "B"),
    TimedWord("do", 3, 3.5, "B"),
]


def test_pauses_and_turns_follow_each_speaker_through_overlaps():
    found = measured(MEETING)
    assert found["pause_before_s"] == near([NAN, NAN, 0.1, 2, NAN, 0.5])
    assert found["pause_after_s"] == near([0.1, NAN, 2, NAN, 0.5, NAN])
    assert found["silence_after_s"] == near([0.1, NAN, 0, NAN, 0.5, 0.5])
    assert found["since_pause_s"] == near([1, NAN, 2, 1, 0.95, 0.5])
    assert found["speaker_change"] == near([0, NAN, 1, 1, 0, 1])
    assert found["others_after_s"] == near([0, NAN, 1, NAN, 0, NAN])
    assert found["overlap"] == near([0, NAN, 0.5, 0, 0.45 / 0.95, 0])
    assert found["turn_s"] == near([1, NAN, 2, 1, 0.95, 1.95])


def test_neither_case_nor_punctuation_nor_order_leaks_into_the_features():
    order = random.Random(0).sample(range(len(MEETING)), len(MEETING))
    printed = [MEETING[each]._replace(text=f"“{MEETING[each].text.upper()}!”") for each in order]
    tracks = Tracks(*np.float32(np.random.default_rng(0).uniform(100, 200, (2, 500))))
    np.testing.assert_allclose(
        measure_words(printed, tracks), measure_words(MEETING, tracks)[order], atol=1e-5
    )


@pytest.mark.parametrize("has", [{"times"}, {"times", "phones"}, {"times", "phones", "audio"}])
def test_a_feature_is_known_just_when_what_it_needs_is_there(has):
    words = [word if "phones" in has else word._replace(phones=()) for word in cats()]
    found = measured(words, level_tracks(words) if "audio" in has else None)
    assert {name for name in NAMES if np.isfinite(found[name][30])} == {
        feature.name for feature in FEATURES if feature.needs in has
    }


def test_durations_are_normalised_by_phone_and_speaker():
    long_vowel = {30: (0.08, 0.16, 0.06)}
    found = measured(cats(400, long_vowel) + cats(400, long_vowel, speaker="slow", tempo=2))
    assert found["last_vowel_s"][[29, 30, 430]] == near([0.08, 0.16, 0.32])
    assert found["rhyme_s"][[29, 30, 430]] == near([0.14, 0.22, 0.44])
    assert found["last_vowel_stretch"][[29, 30, 429, 430]] == near([0, 1, 0, 1], 0.05)
    assert found["rhyme_stretch"][[30, 430]] == near([np.log2(22 / 14)] * 2, 0.05)
    assert found["onset_stretch"][[30, 430]] == near([0, 0], 0.05)
    assert found["tempo_change"][29] > 0.1 > -0.1 > found["tempo_change"][30]


def test_a_lone_word_is_held_against_the_built_in_durations():
    assert measured(cats(1, tempo=3))["word_stretch"][0] > 1


def test_pitch_and_energy_are_held_against_the_speaker():
    words = cats()
    tracks = level_tracks(words)
    tracks.f0_hz[frames_of(words[30])] = 100 * 2 ** (np.linspace(0, 10.5, 22) / 12)
    tracks.power[frames_of(words[30])] *= 10
    tracks.f0_hz[frames_of(words[31])] = NAN
    tracks.f0_hz[frames_of(words[10])][5] = 500  # a tracker's slip
    found = measured(words, tracks)
    expected = {"f0_range_st": 10.5, "f0_first_st": 0.5, "f0_last_st": 10, "f0_slope": 50, "f0_reset_st": -10}
    expected |= {"f0_end_slope": 50, "rms_db": -10, "energy_reset_db": -10, "voiced_s": 0.22}
    assert {name: found[name][30] for name in expected} == near(expected, 0.001)
    assert (found["f0_hz"][31], found["voiced_s"][31], found["f0_range_st"][10]) == near((NAN, 0, 0))
    assert found["f0_accent"].argmax() == found["energy_accent"].argmax() == 30
    other_voice = measured(words, Tracks(tracks.f0_hz * 2, tracks.power / 100))
    for name in set(NAMES) - {"f0_hz", "rms_db"}:
        assert other_voice[name] == near(found[name], 0.001), name


_TIMES = st.none() | st.sampled_from([0, 0.01, 1, 1e9, NAN]) | st.floats(-1, 4)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(
            st.text(max_size=3), _TIMES, _TIMES, st.integers(0, 2), st.sampled_from(["", "AH", "K", "sil a:"])
        ),
        max_size=6,
    )
)
def test_any_times_give_finite_or_unknown_values(rows):
    words = [
        TimedWord(*row, [Phone(each, 0, 0.1 * (each != "AH")) for each in phones.split()])
        for *row, phones in rows
    ]
    tracks = Tracks(np.float32([NAN, 100, 590] * 100), np.float32([0, 0.1, 1] * 100))
    found = measured(words, tracks)
    assert not np.isinf(list(found.values())).any()
    scores = score_prominence(found, np.array([word.speaker for word in words]))
    assert ((scores >= 0) & (scores <= 2)).all()


def scores_of(words, tracks=None):
    return score_prominence(measured(words, tracks), np.zeros(len(words), int))


@pytest.mark.parametrize("phones", [True, False])
def test_lengthening_counts_within_a_phrase_but_not_at_its_end(phones):
    drawn_out = (0.08, 0.2, 0.15)
    words = cats(200, {20: drawn_out, 40: drawn_out}, {40: 0.5, 50: 0.5})
    scores = scores_of(words if phones else [word._replace(phones=()) for word in words])
    assert scores[20] > scores[10] + 0.5
    assert scores[40] == near(scores[50], 0.05)


def test_an_accent_of_pitch_and_energy_is_emphatic_with_no_lengthening():
    words = cats(pauses={40: 0.5})
    tracks = level_tracks(words)
    for accented in (20, 40):
        tracks.f0_hz[frames_of(words[accented])] *= 1 + 0.7 * np.hanning(22)
        tracks.power[frames_of(words[accented])] *= 4
    assert np.flatnonzero(scores_of(words, tracks) >= LabelRecipe.cutoff).tolist() == [20, 40]


def test_a_score_ignores_the_sentences_around_it():
    one, other = measured(cats(9, {8: (0.1, 0.2, 0.1)})), measured(cats(9, tempo=2))
    mixed = {name: np.r_[other[name], one[name], other[name]] for name in NAMES}
    assert score_prominence(mixed, np.repeat([7, 3, 5], 9))[9:18] == near(
        score_prominence(one, np.zeros(9, int))
    )


def phrase_with(pitch, decibels, lengths=None):
    """Scores of a phrase of three words after sixty level ones, given turning points of semitones."""
    words = cats(63, {62: (0.1, 0.18, 0.1), **(lengths or {})}, {59: 0.5})
    tracks = level_tracks(words)
    for word, semitones, gain in zip(words[60:], pitch, decibels, strict=True):
        hertz = tracks.f0_hz[frames_of(word)]
        hertz *= 2 ** (np.interp(np.linspace(0, 2, len(hertz)), [0, 1, 2], semitones) / 12)
        tracks.power[frames_of(word)] *= 10 ** (gain / 10) * (0.1 + np.hanning(len(hertz)))
    return score_prominence(measured(words, tracks), np.repeat([1, 2], [60, 3]))[60:]


def test_a_low_accent_is_the_main_stress_and_a_flat_tail_is_not():
    assert phrase_with([(6, 8, 9), (9, 9, 8), (3, -1, 7)], [0, 2, 0]).argmax() == 2
    assert phrase_with([(4, 4, 4), (3, 8, 10), (1, 0, 0)], [0, 4, -4], {61: (0.1, 0.15, 0.08)}).argmax() == 1


def test_pitch_is_measured_on_the_vowel_with_the_most_energy():
    phones = list(map(Phone, ["AH0", "L", "OW1", "N"], [0.1, 0.2, 0.3, 0.5], [0.2, 0.3, 0.5, 0.6]))
    semitones = np.repeat([NAN, 3, 0, 2, 6, 1], 10)
    tracks = Tracks(np.float32(100 * 2 ** (semitones / 12)), np.float32(np.repeat([0, 1, 9, 1, 1, 1], 10)))
    found = measured([TimedWord("alone", 0.1, 0.6, "", phones)], tracks)
    # The baseline is the lowest fifth, and a loud consonant is no vowel.
    assert [found[f"f0_{name}_st"][0] for name in ("vowel", "vowel_change", "rise")] == near([4, 4, 6])


@pytest.mark.parametrize("left_out", list(ProsodicCue))
def test_a_cue_that_is_left_out_changes_no_score(left_out):
    words, random = cats(), np.random.default_rng(0)
    tracks = level_tracks(words)
    found = measured(words, Tracks(*(each * random.uniform(1, 2, 60).repeat(22) for each in tracks[:2])))
    changed = found | {
        each.name: found[each.name] + random.uniform(0, 1, 60)
        for each in FEATURES
        if each.group == left_out or (left_out == "duration" and each.name in ("voiced_s", "f0_end_slope"))
    }
    sentences, others = np.zeros(60, int), set(ProsodicCue) - {left_out}
    assert score_prominence(changed, sentences, others) == near(score_prominence(found, sentences, others))
    assert score_prominence(changed, sentences) != near(score_prominence(found, sentences))
