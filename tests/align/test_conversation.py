"""Speakers who overlap: on channels of their own, and with the times of their utterances."""

from functools import cache

import numpy as np
import pytest

import emphora
from corpus.audio.bleed import without_bleed
from corpus.audio.channels import ChannelComparison
from corpus.audio.decode import read_blocks
from corpus.formats.alignments.textgrid import format_textgrid
from corpus.ingest.demo import RECORDINGS

RATE = 16000


@cache
def sentences():
    """The demo's first sentences: the samples, the text and the words' starts of each."""
    audio = RECORDINGS / "1-the-ferry.opus"
    samples = np.concatenate(list(read_blocks(audio, RATE)))
    found = []
    for each in emphora.align(audio, audio.with_suffix(".txt")).sentences[:8]:
        start_s = round(each.start_s - 0.1, 2)
        clip = samples[round(start_s * RATE) : round((each.end_s + 0.1) * RATE)]
        found.append((clip, each.text.replace('"', ""), [word.start_s - start_s for word in each.words]))
    return found


def lay_out(plan):
    """From each turn's speaker, sentence and start, make [sample, speaker] and the turns."""
    voices, turns = np.zeros((22 * RATE, 2), np.float32), []
    for speaker, number, start_s in plan:
        clip, text, starts = sentences()[number]
        voices[round(start_s * RATE) :, "AB".index(speaker)][: len(clip)] = clip
        turns.append((speaker, start_s, start_s + len(clip) / RATE, text, [start_s + x for x in starts]))
    return voices + np.random.default_rng(0).normal(0, 2e-4, voices.shape).astype(np.float32), turns


def as_text(turns):
    return "".join(f"{speaker}: {text}\n" for speaker, _, _, text, _ in turns)


def as_grid(folder, turns, retime=lambda time_s: time_s):
    tiers = {
        name: [(retime(a), retime(b), text) for speaker, a, b, text, _ in turns if speaker == name]
        for name in dict.fromkeys(turn[0] for turn in turns)
    }
    (folder / "talk.TextGrid").write_text(format_textgrid(tiers))
    return folder / "talk.TextGrid"


def share_in_place(speech, turns, statuses=("aligned",), within_s=0.1):
    starts = [start for turn in turns for start in turn[4]]
    pairs = zip(speech, starts, strict=True)
    return np.mean(
        [word.status in statuses and abs(word.start_s - start) < within_s for word, start in pairs]
    )


AT_ONCE = [("A", 0, 0.5), ("B", 1, 1.0), ("A", 2, 5.8), ("B", 3, 7.5), ("A", 4, 9.0), ("B", 5, 10.0)]
OVERLAPPING = [("A", 0, 0.5), ("B", 2, 4.3), ("A", 1, 7.5), ("B", 3, 12.4), ("A", 4, 14.5), ("B", 7, 17.5)]


@pytest.mark.parametrize("bleed", [0, 0.25])
def test_speakers_who_talk_at_once_are_each_aligned_on_their_channel(bleed):
    voices, turns = lay_out(AT_ONCE)
    channels = (voices + bleed * np.roll(voices[:, ::-1], 60, axis=0))[:, ::-1] * [1, 0.3]
    speech = emphora.align(channels, as_text(turns), RATE)
    assert share_in_place(speech, turns) > 0.95 and speech.unmatched == []


def test_speech_on_another_channel_that_the_text_lacks_is_still_unmatched():
    voices, turns = lay_out([("A", 0, 0.5), ("B", 2, 5.5), ("A", 1, 9.0)])
    speech = emphora.align(voices, f"{turns[0][3]} {turns[2][3]}", RATE)
    assert share_in_place(speech, turns[::2]) > 0.95
    assert [tuple(np.round(span)) for span in speech.unmatched] == [(6, 8)]


def test_bleed_is_taken_out_and_the_speaker_is_left_as_they_were():
    voices, _ = lay_out([("A", 0, 0.5), ("B", 1, 12.0)])
    channels = voices + 0.25 * voices[:, ::-1]
    comparison = ChannelComparison()
    list(comparison.mixing([channels]))
    whole, in_blocks = (
        np.concatenate(list(without_bleed(blocks, 0, comparison.leaks()[0])))
        for blocks in ([channels], np.array_split(channels, 37))
    )
    assert np.array_equal(whole, in_blocks) and len(whole) == len(channels)
    own, other = slice(0, 6 * RATE), slice(12 * RATE, 18 * RATE)
    assert (whole - channels[:, 0])[own].std() < 0.05 * channels[own, 0].std()
    assert whole[other].std() < 0.05 * channels[other, 0].std()


@pytest.mark.parametrize("second", [1, 0.3, 0])
def test_one_sound_on_two_channels_is_aligned_only_once(second):
    mono = lay_out(OVERLAPPING)[0].sum(axis=1)
    hiss = np.random.default_rng(1).normal(0, 2e-4, len(mono))
    comparison = ChannelComparison()
    list(comparison.mixing([np.stack([mono, second * mono + hiss], axis=1).astype(np.float32)]))
    assert comparison.taking_turns() == []


@pytest.mark.parametrize("retime", [lambda s: s, lambda s: s + 3], ids=["exact", "late"])
def test_words_under_another_s_speech_get_times_from_their_utterance(tmp_path, retime):
    voices, turns = lay_out(OVERLAPPING)
    speech = emphora.align(voices.sum(axis=1), as_grid(tmp_path, turns, retime), RATE)
    assert share_in_place(speech, turns, ("aligned", "doubtful"), 0.3) > 0.93
    assert share_in_place(speech, turns) > 0.7


def test_a_turn_inside_another_s_utterance_is_found(tmp_path):
    voices, (first, inside, second) = lay_out([("A", 0, 0.5), ("B", 2, 5.6), ("A", 1, 8.8)])
    turns = [("A", first[1], second[2], f"{first[3]} {second[3]}", first[4] + second[4]), inside]
    assert share_in_place(emphora.align(voices.sum(axis=1), as_grid(tmp_path, turns), RATE), turns) > 0.95


def test_times_tell_which_repetition_is_meant(tmp_path):
    voices, turns = lay_out([("A", 2, 0.5 + 3.5 * trial) for trial in range(6)])
    meant = [turns[1], turns[2], turns[4]]
    speech = emphora.align(voices[:, 0], as_grid(tmp_path, meant), RATE)
    assert share_in_place(speech, meant) > 0.95 and len(speech.unmatched) >= 3


def test_wrong_times_change_nothing_and_right_ones_save_no_wrong_text(tmp_path):
    voices, turns = lay_out([("A", 0, 0.5), ("B", 2, 5.6), ("A", 1, 8.8), ("B", 3, 15.0)])
    mono = voices.sum(axis=1)
    squeezed = emphora.align(mono, as_grid(tmp_path, turns, lambda time_s: time_s / 10), RATE)
    assert [word[:4] for word in squeezed] == [word[:4] for word in emphora.align(mono, as_text(turns), RATE)]
    wrong = [
        (*turn[:3], "Quantum chromodynamics predicts confinement of coloured gluons.", []) for turn in turns
    ]
    with pytest.raises(emphora.EmphoraError, match="does not match"):
        emphora.align(mono, as_grid(tmp_path, wrong), RATE)


def test_a_textgrid_of_utterances_as_mfa_takes_it(data):
    folder = data / "conversation/two-tiers"
    speech = emphora.align(folder / "talk.wav", folder / "talk.TextGrid")
    timed = [word for word in speech if word.status != "unspoken"]
    assert len(timed) > 0.93 * len(speech)
    assert all((word.start_s < 26) == (word.speaker == "michael") for word in timed)
