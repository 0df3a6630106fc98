"""The formant tracker on vowels whose formants are known."""

import numpy as np
import pytest
from synthetic_vowels import SECONDS, SOURCES, VOICES, vowels_of

from corpus.audio.formants import RATE, choose_ceiling, cut_frames, formants_of, stream_frames, track_formants

TIMES = SECONDS * np.array([0.2, 0.35, 0.5, 0.65, 0.8])


@pytest.mark.parametrize("source", SOURCES)
def test_formants_are_found_under_a_ceiling_that_rises_from_men_to_children(source):
    ceilings = []
    for voice in VOICES:
        sounds, known = vowels_of(voice, source)
        frames = np.array([cut_frames(sound, TIMES) for sound in sounds])
        ceilings.append(choose_ceiling(frames))
        errors = np.abs(formants_of(frames, ceilings[-1])[:, 2] / known - 1)
        assert errors.mean(axis=0).max() < 0.02 and errors.max() < 0.04
    assert ceilings == pytest.approx([4900, 5700, 6700], abs=200)


def test_silence_and_times_outside_the_sound_have_no_formants():
    [sound, *_], known = vowels_of("men", "pulses")
    found = track_formants(np.pad(sound, (0, RATE)), [-5, 0.1, 0.8, 99], 5000)
    assert np.isnan(found[[0, 2, 3]]).all() and found[1] == pytest.approx(known[0], rel=0.03)
    assert track_formants(np.zeros(0), []).shape == (0, 3)


def test_frames_do_not_depend_on_how_a_recording_is_cut_into_blocks():
    samples = np.random.default_rng(0).normal(size=(70 * RATE, 2)).astype(np.float32)
    starts = np.array([50, 0, 29.9, 25, 69.95, 71, 1])
    times = np.column_stack([starts, starts + np.array([0.1, 0.1, 0.3, 9, 0.1, 0.1, 60])])
    for size in (4001, 40 * RATE):
        blocks = (samples[start : start + size] for start in range(0, len(samples), size))
        found = {
            index: frames[1, nth]
            for ready, frames in stream_frames(blocks, times)
            for nth, index in enumerate(ready)
        }
        assert sorted(found) == [0, 1, 2, 3, 4]
        assert all(
            np.array_equal(cut, cut_frames(samples[:, 1], times[index])) for index, cut in found.items()
        )
