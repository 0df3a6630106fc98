"""Placing one correction at a time gives what placing all of them at once does."""

import random
from contextlib import suppress

import pytest
from made_up import column, recording, store

from corpus import EmphoraError
from corpus.annotations.corrections.placing import carry_over
from corpus.db.connection import writing
from corpus.text.sentences import Turn, split_sentences

FIRST = "We saw a well-known whale. It was big, nobody else saw it."
SECOND = "We saw a well known. Whale it was big. Nobody else saw it."


def placed(db):
    queries = ("table store.placement order by 1, 2", "table store.block_correction order by 1")
    return [db.connection.execute(query).fetchall() for query in queries]


@pytest.mark.parametrize("seed", range(3))
def test_any_order_of_corrections_and_undoing_is_placed_as_a_whole_would_be(db, seed):
    chance = random.Random(seed)
    store(db, recording(FIRST, statuses={2: "unspoken"}))
    turns = [Turn(0, 20, "A"), Turn(21, 38, "B"), Turn(39, len(SECOND), "A")]
    store(db, recording(split_sentences(SECOND, turns=turns), [0.1, 0.3] * 6), aligner="second")
    alignments = [row[0] for row in db.connection.execute("select id from store.alignment")]
    for _ in range(30):
        run = chance.choice(["first", "second"])
        editor, words = db.corrections(run=run), "select sentence_id, position, start_s from words order by 2"
        sentence, position, start_s = chance.choice(list(db.sql(words, run=run)))
        kind = chance.choice(["label", "exclude", "start", "end", "start", "end", "undo"])
        with suppress(EmphoraError):
            if kind == "label":
                editor.set_label(sentence, position, chance.random() < 0.5)
            elif kind == "exclude":
                editor.exclude(sentence)
            elif kind == "undo":
                standing = column(
                    db, "select correction_id from corrections where undone_at is null order by 1"
                )
                editor.undo(chance.choice(standing or [0]))
            else:
                editor.move_boundary(sentence, position, kind, (start_s or 0) + chance.uniform(-0.1, 0.2))
        found = placed(db)
        with writing(db.connection):
            carry_over(db.connection, alignments)
        assert placed(db) == found
    assert len(found[0]) > 10
