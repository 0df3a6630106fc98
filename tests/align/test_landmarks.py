"""The rules for boundaries, on made-up sounds whose edges are known."""

import numpy as np
import pytest
from scipy.signal import butter, sosfilt

from corpus.align.landmarks import move_to_landmarks
from corpus.audio.envelope import RATE, measure_envelope
from corpus.records.timing import AlignedWord, Alignment, Phone, Span, Status
from corpus.text.manners import broad_manner, find_ipa


def sounds(*parts, noise_db=-70):
    """Two seconds of noise, with a buzz or a hiss at each (kind, start, end, decibels)."""
    chance, time = np.random.default_rng(0), np.arange(2 * RATE) / RATE
    kinds = {
        "buzz": sum(np.sin(2 * np.pi * 150 * harmonic * time) / harmonic for harmonic in range(1, 20)),
        "hiss": sosfilt(butter(4, 3000, "high", fs=RATE, output="sos"), chance.normal(size=len(time))),
    }
    samples = chance.normal(size=len(time)) * 10 ** (noise_db / 20)
    for kind, start_s, end_s, decibels in parts:
        samples += kinds[kind] * ((start_s <= time) & (time < end_s)) * 10 ** (decibels / 20)
    return measure_envelope(np.array_split(samples.astype(np.float32) / 4, 7))


def moved(envelope, *words, unmatched=(), spreads=True):
    """Each word is its times and phones in turn. Gives each word's start and end."""
    timed = [
        AlignedWord(
            Status.ALIGNED, 1, word[0], word[-1], None, tuple(map(Phone, word[1::2], word[::2], word[2::2]))
        )
        for word in words
    ]
    alignment = move_to_landmarks(Alignment(timed, list(unmatched), 2.0), envelope, spreads)
    return [time_s for word in alignment.words for time_s in (word.start_s, word.end_s)]


def near(*times):
    return pytest.approx(times, abs=0.011)


@pytest.mark.parametrize("vowel", ["AA", "aː"])
def test_a_word_is_cut_back_to_its_sound_and_breath_is_left_out(vowel):
    envelope = sounds(("buzz", 0.5, 0.7, 0), ("hiss", 0.7, 0.8, -20))
    assert moved(envelope, (0.47, vowel, 0.76)) == near(0.5, 0.7)
    assert moved(envelope, (0.47, vowel, 0.76), spreads=False) == near(0.5, 0.76)


def test_weak_fricatives_are_kept_whole():
    envelope = sounds(("hiss", 0.4, 0.5, -40), ("buzz", 0.5, 0.7, 0), ("hiss", 0.7, 0.85, -40))
    assert moved(envelope, (0.38, "F", 0.5, "AA", 0.7, "TH", 0.87)) == near(0.4, 0.85)


def test_edges_that_noise_hides_stay_where_the_model_put_them():
    envelope = sounds(("hiss", 0.4, 0.5, -40), ("buzz", 0.5, 0.7, 0), ("hiss", 0.7, 0.85, -40), noise_db=-20)
    assert moved(envelope, (0.4, "F", 0.5, "AA", 0.7, "TH", 0.85)) == [0.4, 0.85]


def test_a_release_that_the_model_missed_joins_its_word():
    envelope = sounds(("buzz", 0.5, 0.7, 0), ("hiss", 0.78, 0.8, -25))
    assert moved(envelope, (0.5, "AA", 0.7, "T", 0.75)) == near(0.5, 0.8)


def test_a_closure_is_no_pause_but_a_longer_silence_is():
    def gap(length_s, **more):
        burst = 0.7 + length_s
        envelope = sounds(
            ("buzz", 0.5, 0.7, 0), ("hiss", burst, burst + 0.04, -15), ("buzz", burst + 0.04, 1.3, 0)
        )
        return moved(envelope, (0.5, "AA", 0.7), (burst - 0.02, "T", burst + 0.04, "AA", 1.3), **more)[1:3]

    assert gap(0.08) == near(0.7, 0.7)
    assert gap(0.2) == near(0.7, 0.9)
    assert gap(0.08, unmatched=[Span(0.71, 0.75)]) == near(0.7, 0.78)


def test_a_glottal_onset_opens_the_next_word():
    envelope = sounds(("buzz", 0.5, 0.7, 0), ("buzz", 0.7, 0.76, -20), ("buzz", 0.76, 1.0, 0))
    assert moved(envelope, (0.5, "IY", 0.74), (0.74, "AA", 1.0))[1:3] == near(0.7, 0.7)


@pytest.mark.parametrize(
    "symbols", ["AA1 Y N TH SH JH K", "aa dx ng hv zh ch kcl", "aː j ŋ x ʂ t͡ɕ kʷ", "{ j N T S tS k_h"]
)
def test_manners_in_each_notation(symbols):
    ipa = find_ipa(symbols.split())
    assert [broad_manner(ipa[symbol]) for symbol in symbols.split()] == list(range(7))
