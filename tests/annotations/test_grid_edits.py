"""Boundaries that were added or removed by a slip in Praat correct nothing, and hide no real edit."""

import pytest
from in_praat import Grid

from corpus.formats.alignments.textgrid import parse_textgrid
from corpus.formats.exports.dataset_grids import format_part
from corpus.formats.exports.grid_edits import GridEdits, read_edits
from corpus.records.examples import Part
from corpus.records.timing import Phone
from corpus.text.decoding import read_text


def sentence(text, start_s, labels):
    tokens = text.rstrip(".").split()
    starts = [round(start_s + 0.4 * n, 6) for n in range(len(tokens))]
    ends = [round(start + 0.4, 6) for start in starts]
    words = {"tokens": tokens, "spoken": tokens, "starts": starts, "ends": ends, "labels": labels}
    return {
        "text": text,
        "speaker": None,
        "start_s": start_s,
        "end_s": ends[-1],
        "levels": [9] * len(ends),
        **words,
    }


SENTENCES = [
    sentence("We saw whales.", 0.4, [1, 0, 1]),
    sentence("Oh yes.", 1.6, [1, 1]),
    sentence("Oh yes.", 2.8, [None, 1]),
]
PHONES = [[Phone("AH", *span) for span in zip(s["starts"], s["ends"], strict=True)] for s in SENTENCES]
PART = Part("train", "p", "made up", 4.0, None, SENTENCES, PHONES)


@pytest.fixture
def grid(tmp_path):
    return Grid(tmp_path / "a.TextGrid", format_part(PART))


def edits(grid, notes=False):
    found = read_edits(PART, parse_textgrid(read_text(grid.path), "a"), "a")
    if not notes:
        found.notes.clear()
    return found


@pytest.mark.parametrize("tier", ["sentences", "emphatic", "level", "phones", "emphora"])
def test_no_added_or_removed_boundary_changes_anything(tmp_path, tier):
    def fresh():
        return Grid(tmp_path / "a.TextGrid", format_part(PART))

    for time_s in (0.2, 0.45, 0.75, 1.25, 1.65, 2.6, 2.85, 3.25, 3.8):
        assert edits(fresh().add(tier, time_s)) == GridEdits(), time_s
    for time_s in {"sentences": (0.4, 1.6, 2.4, 2.8, 3.6), "emphora": ()}.get(
        tier, (0.4, 0.8, 1.2, 1.6, 2.4, 3.2)
    ):
        assert edits(fresh().remove(tier, time_s)) == GridEdits(), time_s
        assert edits(fresh().remove(tier, time_s).add(tier, time_s)) == GridEdits(), time_s


def test_text_that_a_boundary_divided_or_sent_right_is_no_change(grid):
    grid.add("sentences", 0.5).write("sentences", 0.45, "We s").write("sentences", 0.6, "aw whales.")
    grid.add("emphatic", 1.55).write("emphatic", 1.3, "").write("emphatic", 1.58, "1")
    assert edits(grid) == GridEdits()


def test_real_edits_are_found_among_slips(grid):
    grid.add("emphatic", 0.85).write("emphatic", 0.82, "1").add("emphatic", 0.45)
    grid.remove("emphatic", 2.0).write("emphatic", 2.0, "10").write("emphatic", 3.4, "")
    grid.add("sentences", 0.5).add("sentences", 2.9).write("sentences", 2.85, "")
    labels = {(0, 1): (False, True), (1, 1): (True, False), (2, 1): (True, False)}
    assert edits(grid) == GridEdits(labels, excluded=[2])


@pytest.mark.parametrize("followed", [False, True])
def test_a_label_keeps_to_its_word_however_far_the_word_moves(grid, followed):
    for tier in ("words", "emphatic")[: 1 + followed]:
        grid.drag(tier, 1.2, 1.5).drag(tier, 0.8, 1.2)
    assert edits(grid).labels == {}
    grid.write("emphatic", 1.3 if followed else 1.0, "1")
    assert edits(grid).labels == {(0, 1): (False, True)}


def test_labels_that_fit_no_word_are_reported(grid):
    grid.add("emphatic", 0.6).write("emphatic", 0.7, "0").write("emphatic", 3.0, "1")
    found = edits(grid, notes=True)
    assert found.labels == {} and "one 1 or 0" in found.notes[0] and "takes no label" in found.notes[1]


def test_slips_among_the_words_are_reported_and_change_nothing(grid):
    grid.add("words", 3.3).remove("words", 2.4).remove("words", 0.8)
    assert edits(grid) == GridEdits() and len(edits(grid, notes=True).notes) >= 3


def test_a_pause_can_be_put_between_two_words(grid):
    found = edits(grid.add("words", 0.7), notes=True)
    assert (found.ends, found.starts) == ({(0, 0): (0.8, 0.7)}, {}) and "pause was put in" in found.notes[0]


@pytest.mark.parametrize(
    "refit", [("Shift times by", 0.05), ("Scale times to", 0, 4.04), ("Extend time", 1, "End")]
)
def test_fitting_the_whole_grid_to_a_sound_moves_no_boundary(grid, refit):
    assert edits(grid.write("emphatic", 1, "1").do(*refit)) == GridEdits({(0, 1): (False, True)})
