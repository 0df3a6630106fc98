import psycopg
import pytest
from made_up import column, drop_measures, recording, store

from corpus import EmphoraError

TEXT, SECONDS = "We saw one great whale.", [0.1, 0.1, 0.3, 0.2, 0.4]
PATTERN = "select pattern from sentences order by passage"


@pytest.fixture
def whale(db):
    store(db, recording(TEXT, SECONDS))
    drop_measures(db)
    return db


def current(db):
    return list(db.sql("select alignment_run, label_run from passages order by passage"))


def test_label_runs_live_side_by_side(whale, emphora):
    assert emphora("label", "--name", "strict", "--threshold", 25).code == 0
    assert column(whale, PATTERN) == ["00001"]
    assert emphora("sql", PATTERN, "--run", "paper", "--format", "json").rows == [{"pattern": "00101"}]
    with psycopg.connect(whale.url) as psql:
        psql.execute("set emphora.run = 'paper'")
        assert psql.execute(PATTERN).fetchall() == [("00101",)]
        psql.execute("set emphora.run = 'nothing'")
        with pytest.raises(psycopg.Error, match="no run named"):
            psql.execute(PATTERN)
    assert emphora("runs", "show", "strict", "--format", "json").rows[0]["parameters"]["threshold"] == 25
    assert emphora("runs", "use", "paper").code == 0
    listed = emphora("runs", "list", "--format", "json").rows
    assert [(run["name"], run["parent"], run["current_passages"]) for run in listed] == [
        *(("first", None, 1), ("paper", "first", 1), ("strict", "first", 0))
    ]


def test_a_recipe_is_one_run_and_a_name_one_recipe(whale):
    assert [whale.label(method="paper"), whale.label(rise=2), whale.label(rise=2)] == [
        "paper",
        "paper-2",
        "paper-2",
    ]
    assert [whale.label(name, method="paper") for name in ("mine", "mine", None)] == ["mine", "mine", "paper"]
    with pytest.raises(EmphoraError, match="other parameters"):
        whale.label("mine", rise=2)


def test_new_passages_are_labelled_with_the_recipe_last_chosen(whale):
    whale.label("strict", threshold=25)
    store(whale, recording(TEXT, SECONDS, name="two"))
    store(whale, recording(TEXT, SECONDS, name="zed"), aligner="second")
    assert column(whale, PATTERN) == ["00001"] * 3
    assert current(whale) == [("first", "strict")] * 2 + [("second", "strict")]
    whale.label("all", threshold=10)
    assert whale.run("all")["parent"] == "first, second"


def test_more_inputs_make_a_new_pooled_run(whale):
    whale.label("pooled", scope="speaker")
    levels = "select level from words where passage = 'one' order by position"
    before = column(whale, levels)
    assert store(whale, recording(TEXT, [0.9] * 5, name="two"))[0].emphatic is None
    assert column(whale, levels) != before == column(whale, levels, run="pooled")
    assert column(
        whale,
        "select parameters->'inputs'->'passages' from runs where current_passages > 0 and kind = 'label'",
    ) == [2]


def test_realigning_is_a_run_of_the_same_sentences(whale):
    store(whale, recording(TEXT, [0.1, 0.35, 0.05, 0.2, 0.4]), aligner="second")
    ids = "select sentence_id from sentences"
    assert column(whale, ids) == column(whale, ids, run="first")
    assert [column(whale, PATTERN, run=run) for run in (None, "first", "paper")] == [
        ["01001"],
        ["00101"],
        ["01001"],
    ]
    found = whale.diff_runs("first", "second")
    assert found.parameters == {"aligner": ("first", "second")}
    assert (found.changes.labels_changed, found.changes.boundaries_moved) == (2, 2)
    assert found.changes.mean_shift_ms == 250
    assert [example.word for example in found.examples if example.change == "label"] == ["saw", "one"]
    whale.use_run("first")
    assert current(whale) == [("first", "paper")]


def test_diff_counts_the_same_with_and_without_examples(whale, emphora):
    whale.label("other", threshold=25, high_percentile=75)
    [found] = emphora("runs", "diff", "paper", "other", "--format", "json").rows
    assert found["parameters"] == {"high_percentile": [95, 75], "threshold": [15, 25]}
    assert found["levels_changed"] == 2
    assert whale.diff_runs("paper", "other", 0).changes == whale.diff_runs("paper", "other").changes
    assert "threshold" in emphora("runs", "diff", "paper", "other").out


def test_diff_pairs_the_words_of_different_texts(whale):
    store(whale, recording("We saw a great big whale."), aligner="second")
    changes = whale.diff_runs("first", "second").changes
    assert (changes.words_compared, changes.words_only_in_a, changes.words_only_in_b) == (4, 1, 2)


def test_dropping_a_current_run_goes_back_to_the_one_before(whale):
    whale.label("strict", threshold=25)
    store(whale, recording("Other words."), aligner="second")
    with pytest.raises(EmphoraError, match="back to an earlier text"):
        whale.drop_run("second")
    whale.drop_run("second", force=True)
    assert current(whale) == [("first", "strict")]
    whale.drop_run("strict")
    assert current(whale) == [("first", "paper")]
    assert [run[0] for run in whale.runs()] == ["first", "paper"]
    assert column(whale, "select count(*) from store.word") == [5]


def test_a_passages_last_run_is_dropped_only_by_force(whale, emphora):
    for name in ("paper", "first"):
        refused = emphora("runs", "drop", name)
        assert (refused.code, "--force" in refused.err, column(whale, PATTERN)) == (1, True, ["00101"])
    assert emphora("runs", "drop", "first", "--force").code == 0
    for table in ("run", "book", "document", "sentence", "word"):
        assert column(whale, f"select count(*) from store.{table}") == [0]


def test_labelling_an_empty_corpus_says_so(db_url, emphora):
    assert "no passages" in emphora("label").err


@pytest.mark.parametrize("run", ["paper", "prominence", "strict", "first", "measures-first"])
def test_choosing_a_run_never_brings_back_an_earlier_text(db, run):
    store(db, recording("We saw one graet whale.", SECONDS))
    db.label("strict", threshold=25)
    db.label(method="prominence")
    store(db, recording(TEXT, SECONDS), aligner="second")
    assert ("graet" in column(db, "select word from words", run=run)) == (run == "first")  # its own rows
    db.use_run(run)
    assert column(db, "select text from sentences") == [TEXT]
    if run in ("paper", "prominence", "strict"):
        assert current(db) == [("second", run)]


def test_choosing_a_pooled_run_labels_the_text_that_a_passage_has_now(whale):
    whale.label("pooled", scope="speaker")
    whale.use_run("paper")
    store(whale, recording("We saw two great whales.", SECONDS))
    assert whale.use_run("pooled") == 1
    scope = "select parameters->>'scope' from runs where kind = 'label' and current_passages > 0"
    assert (column(whale, "select text from sentences"), column(whale, scope)) == (
        ["We saw two great whales."],
        ["speaker"],
    )


def test_every_passage_gets_both_kinds_of_label_and_shows_prominence(db):
    store(db, recording(TEXT, SECONDS), labels=None)
    store(db, recording(TEXT, SECONDS, name="two"), aligner="second")
    assert current(db) == [("first", "prominence"), ("second", "prominence")]
    assert column(db, "select count(*) from words where emphatic = (prominence >= 1.5)") == [10]
    assert column(db, PATTERN, run="paper") == ["00101"] * 2


def test_later_passages_keep_to_the_labels_that_a_drop_fell_back_on(db):
    store(db, recording(TEXT, SECONDS), labels=None)
    db.drop_run("prominence")
    store(db, recording(TEXT, SECONDS, name="two"))
    assert current(db) == [("first", "paper")] * 2


@pytest.mark.parametrize(
    ("options", "method"),
    [
        ("", "prominence"),
        ("--cutoff 1", "prominence"),
        ("--method prominence --scope passage", "prominence"),
        ("--threshold 15", "paper"),
        ("--scope passage", "paper"),
        ("--stop-words default", "paper"),
    ],
)
def test_label_is_by_prominence_unless_a_parameter_of_the_papers_is_given(whale, emphora, options, method):
    assert emphora("label", *options.split(), "--format", "json").rows[0]["parameters"]["method"] == method
