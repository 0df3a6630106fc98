"""`label --cues`, `label --learn-from`, and `agreement`."""

import random
from dataclasses import replace

import pytest
from made_up import BOOK, column, recording, store
from sklearn.metrics import cohen_kappa_score, roc_auc_score

from corpus.labels.agreement import fleiss_kappa
from corpus.labels.answers import read_answers

TEXT = " ".join(["We saw one great grey whale swim by."] * 8)
# The user marks the short words, which the shipped labeller would never do.
SHORT = "duration_s < 0.15 and punctuation = ''"


def passage(reader):
    seconds = random.Random(reader).choices([0.1, 0.2, 0.3, 0.45], k=64)
    return recording(TEXT, seconds, name=reader, book=replace(BOOK, reader=reader))


@pytest.fixture
def talk(db):
    store(db, *map(passage, ["ann", "bob", "cat"]), labels=None)
    return db


@pytest.fixture
def mark(talk, tmp_path):
    """`mark(value, author)` attaches the column `heard`, from an SQL expression, to two speakers' words."""

    def attach(value, author="Dee"):
        rows = talk.sql(f"select passage, position, {value} from words where speaker <> 'cat'")
        lines = [",".join(map(str, row)) for row in rows if row[2] is not None]
        (path := tmp_path / f"{author}.csv").write_text("\n".join(["passage,position,heard", *lines]))
        assert talk.annotate(path, author=author).ok

    return attach


def accuracy(db, speaker):
    return column(db, f"select avg((emphatic = ({SHORT}))::int) from words where speaker = '{speaker}'")[0]


def test_a_labeller_learns_from_some_speakers_and_labels_all_now_and_later(talk, mark, emphora):
    mark(f"({SHORT})::int")
    result = emphora("label", "--learn-from", "heard", "--format", "json")
    [run] = result.rows
    report = run["parameters"]["learnt"]
    assert (run["name"], report["words"], report["held_back"], report["groups"]) == (
        "learnt-heard",
        128,
        "speakers",
        2,
    )
    assert report["auc"] > 0.95 > 0.5 > report["shipped_auc"]
    assert "On speakers held back" in result.err and "trees" not in run["parameters"]
    assert [each.rater for each in talk.agreement("heard").by_run if each.in_sample] == ["learnt-heard"]
    store(talk, passage("eve"))
    assert min(accuracy(talk, "cat"), accuracy(talk, "eve")) > 0.95
    assert set(column(talk, "select label_run from passages")) == {"learnt-heard"}

    query = "select sentence_id, position, start_s from words where duration_s > 0.4 and punctuation = ''"
    sentence, position, start_s = next(iter(talk.sql(f"{query} and speaker = 'cat' order by 2")))
    talk.corrections().move_boundary(sentence, position, "end", start_s + 0.1)
    assert column(talk, f"select emphatic from words where speaker = 'cat' and position = {position}") == [
        True
    ]


def test_a_labeller_cannot_learn_which_word_it_is(talk, mark):
    mark("(word = 'great')::int")
    assert talk.run(talk.label(learn_from="heard"))["parameters"]["learnt"]["auc"] < 0.75


def test_corrections_teach_with_the_rest_of_their_sentences(talk):
    query = f"select sentence_id, position, not emphatic from words where emphatic <> ({SHORT})"
    corrections = talk.corrections()
    for row in talk.sql(f"{query} and speaker <> 'cat'"):
        corrections.set_label(*row)
    report = talk.run(talk.label(learn_from="corrections"))["parameters"]["learnt"]
    assert (report["held_back"], report["words"] % 8) == ("speakers", 0)
    assert accuracy(talk, "cat") > 0.9


@pytest.mark.parametrize(
    ("value", "options", "code", "says"),
    [
        ("1", "--learn-from other", 1, "choose from: heard, corrections"),
        ("1", "--learn-from corrections", 1, "no label has been corrected"),
        ("(position = 1)::int", "--learn-from heard", 1, "marks 2 of the 128"),
        ("word", "--learn-from heard", 1, "do not say whether a word stands out"),
        ("1", "--learn-from heard --method paper", 2, "does nothing"),
        ("1", "--cues loudness", 2, "one or more of duration, pitch, energy"),
        ("1", "--cues pitch --method paper", 2, "does nothing"),
        ("1", "--cues pitch,energy", 1, "no passage has audio"),
    ],
)
def test_what_cannot_be_learnt_or_heard_is_refused(mark, emphora, value, options, code, says):
    mark(value)
    result = emphora("label", *options.split())
    assert (result.code, says in result.err) == (code, True), result.err


@pytest.mark.parametrize(
    ("values", "strengths", "marks_only"),
    [
        (["0", "1"], [0, 1], False),
        (["1", "2", "5"], [0, 0.25, 1], False),
        (["No", "yes"], [0, 1], False),
        (["focus"], [1], True),
        (["L+H*", "L-L%", "!H* L-H%"], [1, 0, 1], True),
    ],
)
def test_a_columns_values_are_read_as_answers(values, strengths, marks_only):
    assert read_answers(values) == (dict(zip(values, strengths, strict=True)), marks_only)


def test_fleiss_kappa_of_a_textbook_table():
    table = [(0, 0, 0, 0, 14), (0, 2, 6, 4, 2), (0, 0, 3, 5, 6), (0, 3, 9, 2, 0), (2, 2, 8, 1, 1)]
    table += [(7, 7, 0, 0, 0), (3, 2, 6, 3, 0), (2, 5, 3, 2, 2), (6, 5, 2, 1, 0), (0, 2, 2, 3, 7)]
    items = [[answer for answer, count in enumerate(row) for _ in range(count)] for row in table]
    assert fleiss_kappa(items) == pytest.approx((0.378, 0.210), abs=0.001)
    assert fleiss_kappa([["a", "a"]]) == (1, None)


def test_agreement_among_authors_and_with_each_run(talk, mark, emphora):
    rules = {
        "Dee": "duration_s > 0.25",
        "Eli": "duration_s > 0.4",
        "Fay": "duration_s > 0.25 and position > 9",
    }
    for author, rule in rules.items():
        mark(f"({rule})::int", author)
    query = f"select {', '.join(rules.values())}, emphatic, prominence from words where speaker <> 'cat'"
    dee, eli, fay, emphatic, prominence = zip(*talk.sql(query), strict=True)
    [(sentence, position)] = talk.sql(
        "select sentence_id, position from words where not emphatic order by 1, 2 limit 1"
    )
    talk.corrections().set_label(sentence, position, True)  # which is no merit of the run's

    rows = {
        (row["rater"], row["against"]): row for row in emphora("agreement", "heard", "--format", "json").rows
    }
    assert len(rows) == 3 + 1 + 2 * 4
    assert rows["Dee", "Eli"]["kappa"] == pytest.approx(cohen_kappa_score(dee, eli), abs=1e-4)
    assert rows["all authors", None]["kappa"] == round(fleiss_kappa(zip(dee, eli, fay, strict=True))[1], 4)
    assert (rows["prominence", "Eli"]["kappa"], rows["prominence", "Eli"]["auc"]) == pytest.approx(
        (cohen_kappa_score(eli, emphatic), roc_auc_score(eli, prominence)), abs=1e-4
    )
    disputed = sum(len(set(each)) > 1 for each in zip(dee, eli, fay, strict=True))
    assert len(emphora("agreement", "heard", "--disagreements", "--format", "json").rows) == 3 * disputed
    assert "choose from: heard" in emphora("agreement", "other").err


def test_unmarked_words_count_only_as_far_as_an_author_went(talk, mark):
    mark("case when position in (2, 10) then 'H*' end", "Dee")
    mark("case when position in (2, 11, 60) then 'H*' end", "Eli")
    first = talk.agreement("heard").among_authors[0]
    assert (first.items, first.agreement) == (32, 28 / 32)


@pytest.mark.parametrize("examples", [0, 1000])
def test_runs_diff_gives_kappa(talk, examples):
    talk.label("low", cutoff=0.6)
    labels = (
        column(talk, "select emphatic from words order by passage, position", run=run)
        for run in ("paper", "low")
    )
    assert talk.diff_runs("paper", "low", examples).changes.kappa == round(cohen_kappa_score(*labels), 3)
