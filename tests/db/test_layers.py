"""The catalogue, and the one writer and reader of the layers' values."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psycopg
import pytest
from alembic import command
from alembic.config import Config
from made_up import column, recording, store

import corpus
from corpus import database
from corpus.db.block_measures import read_block_measures, write_corrected_measures
from corpus.db.catalogue import Column, add_columns, drop_columns, read_columns
from corpus.db.connection import MIGRATIONS, scalar, writing
from corpus.db.labels import read_spoken_words, write_corrected_labels
from corpus.db.layers import clear_corrected, list_blocks, list_spoken_blocks, read_values, write_values
from corpus.db.migrate import engine
from corpus.db.runs import ensure_run
from corpus.labels.passages import label_words
from corpus.labels.recipe import LabelRecipe, Method


@pytest.fixture
def five(db):
    """Five words in two sentences. The third is unspoken, and the first has two phones."""
    store(db, recording("One two. Three four five.", statuses={2: "unspoken"}, phones={0: "W AH"}))
    return db


def attach(db, name, unit, kind, values):
    with writing(db.connection):
        [added] = add_columns(db.connection, [Column(name, "mine", unit, kind, "Made up", attached=True)])
        blocks = list_blocks(db.connection, [1], unit)
        write_values(db.connection, blocks, {added: values})
    return added, blocks


def words(db, name, **options):
    return column(db, f'select "{name}" from words order by position', **options)


def hits(db, pattern):
    return [hit.position for hit in db.search(pattern).hits()]


@pytest.mark.parametrize(
    ("kind", "values", "searches"),
    [
        ("number", [1e12, None, 3.0, 0.1234567, -1.0], {"order>1e11": [1], "order!=0.1234567": [1, 5]}),
        ("flag", [True, False, True, None, True], {"order": [1, 5], "!order": [2]}),
        ("text", ["H*", "L+H*", "x" * 9000, None, ""], {'order=".*h."': [1, 2], 'order!=="H*"': [2, 5]}),
    ],
)
def test_values_of_each_type_reach_the_view_the_search_and_the_reader(five, kind, values, searches):
    attach(five, "order", "word", kind, values[::-1])
    added, blocks = attach(five, "order", "word", kind, values)
    assert words(five, "order") == values
    assert {test: hits(five, f"[{test}]") for test in searches} == searches
    read = read_values(five.connection, blocks, [added])["order"]
    assert [None if each != each else each for each in read.tolist()] == values
    listed = five.sql("select view, layer, unit, type, meaning from catalogue where name = 'order'")
    assert list(listed) == [("words", "mine", "word", kind, "Made up")]


def test_sentences_and_phones_take_values(five):
    added, blocks = attach(five, "mood", "sentence", "text", ["glad", "sad"])
    assert column(five, "select mood from sentences order by number") == ["glad", "sad"]
    assert words(five, "mood") == ["glad"] * 2 + ["sad"] * 3
    assert hits(five, '[mood="sad"]') == [4, 5]
    assert read_values(five.connection, blocks, [added])["mood"].tolist() == ["glad", "sad"]
    added, blocks = attach(five, "formant", "phone", "number", [1, 2, 3, 4, 5])
    assert column(five, "select formant from phones order by start_s") == [1, 2, 3, 4, 5]
    assert read_values(five.connection, blocks, [added])["formant"].tolist() == [1, 2, 3, 4, 5]


def test_a_new_kind_of_run_needs_no_migration(five):
    with writing(five.connection):
        [tag] = add_columns(five.connection, [Column("tag", "tags", "word", "text", "Part of speech")])
        for name in ("old", "new"):
            run = ensure_run(five.connection, "tags", {"model": name}, [1], stem=name)
            write_values(five.connection, list_blocks(five.connection, [1]), {tag: [name] * 5}, run)
    assert (words(five, "tag"), words(five, "tag", run="old")) == (["new"] * 5, ["old"] * 5)
    assert column(five, "select current_passages from runs where kind = 'tags' order by run_id") == [0, 1]
    assert len(hits(five, '[tag="new"]')) == 4
    five.use_run("old")
    assert words(five, "tag") == ["old"] * 5
    five.drop_run("old")
    assert words(five, "tag") == ["new"] * 5


def test_corrected_values_lie_over_a_run_and_can_be_cleared(five):
    connection = five.connection
    [(measure_run, label_run)] = five.sql("select measure_run_id, label_run_id from passages")
    query = "select word_s, level, emphatic, (select emphatic from passages) from words order by position"
    before = list(five.sql(query))
    five.corrections("Ann").exclude(1)  # as corrected values are only in passages with corrections
    with writing(connection):
        blocks = list_spoken_blocks(connection, [1])
        write_corrected_measures(connection, measure_run, blocks, {"word_s": np.array([9, 1, 1, np.nan])})
        [batch] = read_spoken_words(connection, [1])
        batch.words.durations[0] = 9
        labels = label_words(batch.words, LabelRecipe(method=Method.PAPER), None)
        write_corrected_labels(connection, label_run, batch.blocks, labels)
    assert words(five, "word_s") == [9, 1, None, 1, None]
    assert words(five, "level")[0] == labels.levels[0] != before[0][1]
    assert column(five, "select emphatic from passages") == [labels.emphatic.sum()]
    assert hits(five, f"[word_s>5 & level={labels.levels[0]}]") == [1]
    assert read_block_measures(connection, measure_run, blocks)["word_s"].tolist() == [0.2] * 4
    clear_corrected(connection, [blocks[0].id])
    assert list(five.sql(query)) == before


def test_names_that_are_taken_or_unusable_are_refused(five):
    attach(five, "mood", "sentence", "text", ["glad", "sad"])
    for name in ("level", "f0_hz", "mood", "Two words", "x" * 64):
        with pytest.raises(corpus.EmphoraError, match=r"choose another name|cannot name a column"):
            attach(five, name, "word", "number", [1] * 5)


def test_a_dropped_column_leaves_grants_comments_and_users_views_whole(five):
    connection = five.connection
    connection.execute("grant select on words to public")
    described = "select view, name, meaning from catalogue order by 1, number"
    before = list(five.sql(described))
    with writing(connection):
        drop_columns(connection, [attach(five, "score", "word", "number", [1] * 5)[0]])
    assert list(five.sql(described)) == before
    assert scalar(connection, "select has_table_privilege('public', 'words', 'select')")

    added, _ = attach(five, "score", "word", "number", [1] * 5)
    connection.execute("create view mine as select word, score from words")
    with writing(connection):
        drop_columns(connection, [added])
    attach(five, "later", "word", "flag", [True] * 5)
    assert column(five, "select score from mine") == [None] * 5
    assert hits(five, "[score=1]") == []
    assert [each.name for each in read_columns(connection, layer="mine")] == ["later"]
    with pytest.raises(corpus.EmphoraError, match="other views are built on words"):
        attach(five, "score", "word", "text", ["a"] * 5)
    attach(five, "score", "word", "number", [2] * 5)
    assert column(five, "select score from mine") == [2] * 5


def test_a_new_column_waits_for_a_reader_and_holds_up_no_other(five):
    with ThreadPoolExecutor() as pool, psycopg.connect(five.url) as slow, corpus.open(five.url) as other:
        slow.execute("select count(*) from words")
        adding = pool.submit(attach, five, "score", "word", "number", [1] * 5)
        waiting = "select count(*) from pg_locks where relation = 'words'::regclass and not granted"
        while not scalar(other.connection, waiting):
            assert not adding.done()
        assert column(other, "select count(*) from words") == [5]
        slow.commit()
        adding.result()
    assert words(five, "score") == [1] * 5


def test_columns_reach_the_restricted_role_and_come_back_from_a_backup(five, blank_url, tmp_path):
    dropped, _ = attach(five, "score", "word", "number", [1] * 5)
    attach(five, "mood", "sentence", "text", ["glad", "sad"])
    query, expected = "select mood from words order by position", [("glad",)] * 2 + [("sad",)] * 3
    assert list(five.restricted_sql(query)) == expected
    with writing(five.connection):
        drop_columns(five.connection, [dropped])
    assert list(five.restricted_sql(query)) == expected
    database.backup(tmp_path / "corpus.gz", five.url)
    database.restore(tmp_path / "corpus.gz", blank_url)
    with corpus.open(blank_url) as restored:
        assert list(restored.sql(query)) == expected
        assert hits(restored, '[mood="glad"]') == [1, 2]
        assert read_columns(restored.connection) == read_columns(five.connection)


def test_an_upgrade_keeps_users_own_views_and_grants(blank_url):
    with engine(blank_url).begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(config, "0006")
        connection.exec_driver_sql(
            """
            create view my_words as select word, f0_hz, word_s from words;
            create view my_runs as select name, kind from runs;
            grant select on words, runs to public
            """
        )
    with corpus.open(blank_url) as db:
        store(db, recording("One."))
        assert list(db.sql("select * from my_words")) == [("One", None, 0.2)]
        assert column(db, "select name from my_runs where kind = 'alignment'") == ["first"]
        granted = "select has_table_privilege('public', unnest(array['words', 'runs']), 'select')"
        assert column(db, granted) == [True, True]
