"""What the pages say, and the workflows behind them."""

import csv
import io
import re
from dataclasses import replace

import pytest
from made_up import BOOK, column, recording, store
from tones import TEXT, pitch_of

from corpus.browse import excerpts
from corpus.experiments.trials import Trial
from corpus.records.passages import Book
from corpus.text.sentences import Turn, split_sentences


def words_in(answer):
    return re.findall(r'data-word="\d+"[^>]*>([^<]*)', answer.text)


def test_every_section_of_an_empty_corpus_opens(client):
    assert "This corpus is empty" in client.ask("/").text
    for path in ("/passages", "/genres", "/speakers", "/search", "/runs", "/corrections", "/models"):
        assert client.ask(path).status_code == 200, path


def test_the_library_puts_the_worst_first(db, client):
    store(
        db,
        recording("All is well here.", name="a"),
        recording("Half is not read.", name="b", statuses={0: "unspoken", 1: "doubtful"}),
        recording("Some talk comes in.", name="c", unmatched=[(0.2, 0.4)]),
    )
    worst = db.library().listing("passages", worst_first=True).rows
    assert [(row["passage"], round(row["fit"], 2)) for row in worst] == [("b", 0.5), ("c", 0.75), ("a", 1)]
    assert re.findall(r">([abc])</a>", client.ask("/books/1", order="worst").text) == ["b", "c", "a"]
    assert db.library().listing(named="TALES").total == 1


def test_the_plots_agree_with_the_views(db):
    text = "Is it very far? No, it is just here. Good to know."
    talk = split_sentences(text, turns=[Turn(0, 15, "A"), Turn(16, 36, "B"), Turn(37, len(text), "A")])
    seconds = [0.1 + index * 7 % 5 / 10 for index in range(15)]
    store(
        db,
        recording(TEXT, seconds, statuses={1: "doubtful", 3: "unspoken"}, phones={4: "AH EH"}),
        recording(talk, seconds, book=Book("Talk", genre="talk"), statuses={4: "unspoken"}),
    )
    db.library().voices()
    db.label(threshold=25)
    for by, voices in db.library().voices().items():
        expected = db.sql(
            f"""select {by}, count(level), sum(level), sum(emphatic::int), sum(syllables) / sum(duration_s)
            from words group by 1"""
        )
        assert sorted(
            (v.name, v.words, sum(n * c for n, c in enumerate(v.levels, 1)), v.emphatic, v.syllables_per_s)
            for v in voices
        ) == [pytest.approx(row) for row in sorted(expected)]


def test_pages_hold_whole_sentences_and_all_other_speech_once(db, client, monkeypatch):
    monkeypatch.setattr(excerpts, "PAGE_WORDS", 4)
    store(db, recording(TEXT, unmatched=[(0.3, 0.4), (0.95, 1), (3, 4)], statuses={6: "unspoken"}))
    pages = [db.library().excerpt(1, page=page) for page in (1, 2, 3)]
    assert [[len(each.words) for each in page.sentences] for page in pages] == [[5], [5], [5]]
    assert [list(page.unmatched) for page in pages] == [[3], [6], [None]]
    assert pages[0].pages == 3
    assert words_in(client.ask("/passages/1", word=10)) == ["It", "was", "a", "grey", "morning"]


@pytest.mark.parametrize(
    ("text", "opening"),
    [
        ("One is\nwrapped.\nTwo follows.\n\nThree is new.", [True, False, True]),
        ("One is a line. Two follows.\nThree is new.", [True, False, True]),
    ],
)
def test_paragraphs_are_those_of_the_print(db, text, opening):
    store(db, recording(text))
    assert [each.opens_paragraph for each in db.library().excerpt(1).sentences] == opening


def test_pitch_lies_under_its_word(sea):
    times, hertz = sea.library().audio(1).pitch(0.5, 2)
    heard = {round(time, 3): value for time, value in zip(times, hertz, strict=True)}
    assert [heard[0.765], heard[0.835]] == pytest.approx([pitch_of(1), pitch_of(2)], rel=0.02)


def test_hits_and_rows_come_in_pages(db, client):
    store(db, recording("The sea is grey. " * 60))
    for search in (
        {"pattern": '"sea"'},
        {"sql": "select * from words where word = 'sea' order by position;"},
    ):
        pages = [client.ask("/search", page=page, **search).text for page in (1, 2)]
        assert [page.count("<mark>") for page in pages] == [50, 10]
        assert ['rel="next"' in page for page in pages] == [True, False]
    assert client.ask("/parts/count", pattern='"sea"').text == "60 hits"
    assert "Result" in client.ask("/search", sql="explain select 1").text
    assert "character 8" in client.ask("/search", sql="select nothing from words").text
    assert "has no book “Tails”" in client.ask("/search", pattern="[]", book="Tails").text


def test_a_download_holds_every_row_and_no_formula(db, client):
    store(db, recording("The sea is grey. " * 60, book=replace(BOOK, title="=Žal()")))
    for search in ({"pattern": '"sea"'}, {"sql": "select book from words where word = 'sea'"}):
        with client.ask("/search.csv", **search) as answer:
            rows = csv.DictReader(io.StringIO(answer.data.decode("utf-8-sig")))
        assert [row["book"] for row in rows] == ["'=Žal()"] * 60


def test_two_runs_differ_word_by_word(db, client):
    store(db, recording("We saw very little whale. It sank."))
    second = recording("We saw very little. Whale it sank too.", [0.2, 0.25, 0.15], statuses={5: "doubtful"})
    store(db, second, aligner="second")
    compared = db.library().side_by_side(1, "first", "second")
    kinds = {position: each.kind for position, each in compared.in_b.items()}
    assert (kinds[3], kinds[6], kinds[8]) == ("moved", "status", "alone")
    assert [len(others) for _, others in compared.rows] == [2, 0]
    assert "differs alone" in client.ask("/passages/1/runs", a="first", b="second").text
    assert client.ask("/passages/1/runs", a="first", b="first").text.count(">first</a>") == 1
    assert "/passages/1/runs" in client.ask("/runs", a="first", b="second").text


def test_the_edges_of_a_page_are_no_difference(db, monkeypatch):
    monkeypatch.setattr("corpus.browse.side_by_side.PAGE_WORDS", 4)
    store(db, recording(TEXT))
    store(
        db,
        recording("We saw very. Little whale it was. A grey morning nobody spoke of it again."),
        aligner="b",
    )
    for page in (1, 2, 3):
        compared = db.library().side_by_side(1, "first", "b", page=page)
        assert compared.excerpt.page == page
        assert {each.kind for each in [*compared.in_a.values(), *compared.in_b.values()]} <= {
            "level",
            "label",
        }


def test_a_textgrid_goes_to_praat_and_comes_back(sea, client):
    def send(grid):
        return client.ask("/corrections/praat", {"textgrid": (io.BytesIO(grid), "one.TextGrid")})

    grid = client.ask("/passages/1/praat.TextGrid").text
    assert (
        "gave 1 correction"
        in send(grid.replace("= 0.4 ", "= 0.45 ").replace("= 0.4\n", "= 0.45\n").encode("utf-16")).text
    )
    assert column(sea, "select end_s from words where position = 1") == [0.45]
    assert "one.TextGrid" in send(b"\0\1\2").text and "upload" not in send(b"\0\1\2").text


def test_experiments_have_tables_curves_and_models_to_try(db, client, loaded, tmp_path):
    experiment = db.experiment("trial", {"task": "emphasis"})
    for seed, accuracy in enumerate([80, 82]):
        curve = [{"epoch": epoch, "loss": 1 / epoch, "W.Acc": 70 + epoch} for epoch in (1, 2, 3)]
        experiment.add(Trial({"model": "lstm"}, seed, {"W.Acc": accuracy}, curve, str(tmp_path)))
    shown = client.ask("/experiment", name="trial").text
    assert "81.00 ±12.71" in shown and shown.count("<figure") == 2
    assert "trial@1: lstm" in client.ask("/models").text
    answer = client.ask("/parts/labels", model="trial@1: lstm", text="A whale rose.").text
    assert re.search(r"A <strong[^>]*>whale</strong> rose\.", answer)
    assert client.ask("/parts/labels", model=str(tmp_path), text="So.").status_code == 404
    assert loaded == [tmp_path]


def test_pages_outlast_a_lost_connection(sea, client):
    client.ask("/")
    sea.connection.execute(
        "select pg_terminate_backend(pid, 5000) from pg_stat_activity "
        "where datname = current_database() and pid <> pg_backend_pid()"
    )
    assert "Tales" in client.ask("/").text
