"""Where a passage's words are cut into clips."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus.datasets.cutting import CutWord, cut_clips
from corpus.records.timing import Span


def spoken(script):
    """Read `w` as a word of half a second, `?w` as a doubtful one, `0.3` as a pause, and `B:` as a turn."""
    words, now, sentence, speaker = [], 0.0, 1, "A:"
    for item in script.split():
        if item[0].isdigit():
            now += float(item)
        elif item.endswith(":"):
            speaker = item
        else:
            words.append(
                CutWord(now, now + 0.5, item[0] != "?", sentence, speaker, item.strip("?w"), "train")
            )
            now, sentence = now + 0.5, sentence + item.endswith(".")
    return words


def cut(script, shortest=1, longest=4, unmatched=(), breaks=()):
    return [(c.start, c.stop) for c in cut_clips(spoken(script), unmatched, breaks, shortest, longest)]


@pytest.mark.parametrize(
    ("script", "clips"),
    [
        ("w w w. 0.3 w w w.", [(0, 3), (3, 6)]),  # sentences that fit stay as they are
        ("w. 0.3 w w w. 0.9 w w w.", [(0, 4), (4, 7)]),
        ("w w w. 0.9 w. 0.2 w w.", [(0, 3), (3, 6)]),  # joined across the shorter pause
        ("w w w 0.1 w 0.5 w w 0.1 w w w.", [(0, 4), (4, 9)]),
        ("w w w w 0.3 w, 0.3 w w w w.", [(0, 5), (5, 9)]),
        ("w. 0.2 B: w w w.", [(1, 4)]),
        ("w. 3 w w w.", [(1, 4)]),
        ("w w w, 0.2 w ?w w 0.2 w w w.", [(0, 3), (6, 9)]),  # no edge touches a doubtful word
        ("w w w 0.2 ?w 0.2 w w w.", [(0, 3), (4, 7)]),
    ],
)
def test_cuts_and_joins(script, clips):
    assert cut(script) == clips


def test_nothing_is_joined_across_other_speech_or_a_noted_sound():
    script = "w. 1 w w w."
    assert cut(script) == [(0, 4)]
    assert cut(script, unmatched=[Span(0.8, 1.2)]) == cut(script, breaks={1}) == [(1, 4)]


def test_words_that_someone_speaks_over_stay_out():
    words = spoken("w w w, 0.2 w w, 0.2 w w w.")
    words.append(CutWord(2.0, 2.4, True, 2, "B:", ".", "train"))
    assert cut_clips(words, [], (), 1, 9) == [range(3), range(5, 8)]


def test_speech_without_pauses_is_cut_between_words_at_a_mark():
    assert cut("w " * 17 + "w, " + "w " * 19 + "w.", 2, 15) == [(0, 18), (18, 38)]


@settings(max_examples=50, deadline=None)
@given(st.lists(st.sampled_from(["w", "w", "w", "w,", "w.", "?w", "0.1", "0.6", "A:", "B:"]), max_size=60))
def test_clips_keep_their_lengths_and_hold_one_speakers_trusted_words(items):
    words = spoken(" ".join(items))
    clips = cut_clips(words, [], (), 1, 4)
    assert all(a.stop <= b.start for a, b in pairwise(clips))
    for clip in clips:
        own = words[clip.start : clip.stop]
        assert 1 <= own[-1].end_s - own[0].start_s <= 4
        assert {(word.aligned, word.speaker) for word in own} == {(True, own[0].speaker)}
