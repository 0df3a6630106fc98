"""Ids depend on what was stored, and on nothing else."""

import pytest
from made_up import column, recording, store

from corpus.db.connection import writing
from corpus.ingest.store import Store


def test_work_that_was_rolled_back_uses_up_no_ids(db):
    with pytest.raises(KeyboardInterrupt), writing(db.connection):
        Store(db.connection, "lost", {}).add([recording("Never kept.", name="lost")])
        raise KeyboardInterrupt
    for name in ("one", "one", "two"):
        store(db, recording("Kept at last.", name=name))
    assert column(db, "select passage_id from passages order by 1") == [1, 2]
    assert column(db, "select sentence_id from sentences order by 1") == [1, 2]
    assert column(db, "select run_id from runs order by 1") == [1, 2, 3, 4]


def test_the_id_of_a_dropped_sentence_is_not_given_again(db):
    store(db, recording("Soon gone."))
    db.drop_run("first", force=True)
    store(db, recording("Something else.", name="two"))
    assert column(db, "select sentence_id from sentences") == [2]
