"""Every view gives the score behind the label that it shows, in a corpus that mixes the two methods."""

import json
import re

import numpy as np
import pytest
from made_up import recording, store

from corpus.labels.scores import score_of
from corpus.records.passages import Book
from corpus.text.sentences import Turn, split_sentences

TEXT = "Is it very far? No, it is just over here."
SECONDS = [0.1, 0.15, 0.5, 0.3, 0.4, 0.12, 0.1, 0.2, 0.25, 0.6]


@pytest.fixture
def mixed(db):
    """Passage `p` (1) is labelled by prominence, and passage `l` (2) by the paper's levels."""
    talk = split_sentences(TEXT, turns=[Turn(0, 15, "A"), Turn(16, len(TEXT), "B")])
    statuses = {1: "unspoken", 6: "doubtful"}
    store(db, recording(talk, SECONDS, name="p", statuses=statuses, book=Book("Talk", genre="talk")))
    db.label("heard", method="prominence")
    db.use_run("paper")
    store(db, recording(TEXT, SECONDS, name="l", statuses=statuses), aligner="second")
    db.label("timed", method="paper", threshold=14)
    db.use_run("heard")
    return db


def expected(db, passage):
    """The score of each aligned word, as text."""
    column = "trunc(prominence::numeric, 2)" if passage == "p" else "level"
    query = f"select {column}::text from words where passage = '{passage}' and status = 'aligned'"
    scores = [score for (score,) in db.sql(f"{query} order by position")]
    assert len(scores) == 8 and all(scores)
    return scores


def test_prominence_never_seems_to_reach_a_cutoff_that_it_misses():
    assert [score_of(30, value).text for value in (0.0, 0.29, 1.4999, 1.5)] == [
        "0.00",
        "0.29",
        "1.49",
        "1.50",
    ]


@pytest.mark.parametrize(("passage", "heading"), [("p", "Prominence (0 to 2)"), ("l", "Levels (1 to 30)")])
def test_show_and_search(mixed, emphora, passage, heading):
    shown = emphora("show", passage).out
    assert heading in shown
    under = re.findall(r"^ +[\d.? ]+$", shown, re.MULTILINE)
    assert " ".join(under).replace("?", "").split() == expected(mixed, passage)

    lines = emphora("search", '[status="aligned"]', "--passage", passage).out.splitlines()
    assert [line.split()[-1] for line in lines] == expected(mixed, passage)


def test_hits_and_their_rows(mixed, emphora):
    rows = json.loads(emphora("search", "[]", "--format", "json").out)
    words = mixed.sql(
        "select prominence, level from words where status <> 'unspoken' order by book, position"
    )
    assert [(*row["prominence"], *row["levels"]) for row in rows] == list(words)

    hits = mixed.search('"very"').hits()
    assert {hit.passage: str(hit.label(hit.match[0].word).score) for hit in hits} == {
        "p": f"prominence {expected(mixed, 'p')[1]}",
        "l": f"level {expected(mixed, 'l')[1]}",
    }


def test_the_examples_of_a_diff(mixed):
    mixed.label("all", method="prominence", cutoff=0)
    examples = mixed.diff_runs("timed", "all").examples
    assert examples
    assert all(", level " in each.a and ", prominence " in each.b for each in examples)


def legends(answer):
    return re.findall(r'(\w+) \d <span class="ramp">', answer.text)


@pytest.mark.parametrize(
    ("passage_id", "passage", "scale", "shade"),
    [(1, "p", "prominence", lambda s: int(float(s) * 5)), (2, "l", "level", lambda s: (int(s) - 1) // 3)],
)
def test_the_reader(mixed, client, passage_id, passage, scale, shade):
    page, scores = client.ask(f"/passages/{passage_id}"), expected(mixed, passage)
    words = re.findall(r'class="w s(\d)[^>]*data-score="([^"]*)"', page.text)
    assert words == [(str(shade(score)), score) for score in scores]
    assert legends(page) == [scale]

    sentence = re.search(r'data-sentence="(\d+)"', page.text)[1]
    close = client.ask(f"/parts/sentences/{sentence}").text
    assert re.findall(r"(level|prominence) ([\d.]+)", close) == [(scale, score) for score in scores[:3]]


def test_results_and_two_runs_name_their_scales(mixed, client):
    assert legends(client.ask("/search", pattern='"very"')) == ["level", "prominence"]
    query = "select sentence_id, position from words where passage = 'p'"
    assert legends(client.ask("/search", sql=query)) == ["prominence"]

    compared = client.ask("/passages/1/runs", a="heard", b="timed")
    assert re.search(r"Here: prominence [\d.]+, .*\nThere: level \d+", compared.text)
    assert "with another score" not in compared.text


def test_the_plots(mixed, client):
    voices = {voice.name: voice for voice in mixed.library().voices()["genre"]}
    counts, _ = np.histogram([float(score) + 0.001 for score in expected(mixed, "p")], 20, (0, 2))
    assert (voices["talk"].prominence, sum(voices["talk"].levels)) == (counts.tolist(), 0)
    assert (sum(voices["fiction"].prominence), sum(voices["fiction"].levels)) == (0, 8)

    assert "Prominence, 0 to 2" in (both := client.ask("/genres").text) and "Levels, 1 to 30" in both
    assert "Levels" not in client.ask("/genres", run="heard").text
