"""Read and write annotation tasks. Their answers are annotations whose source is `SOURCE`."""

from collections.abc import Sequence
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from corpus.db.connection import Connection, scalar
from corpus.db.ids import next_ids

# An answer's `source_key` is the number of its item.
SOURCE = "task"

_ANSWERS = f"""
    store.annotation join store.annotating on annotating.id = made_by
    where annotation.name = %(name)s and source = '{SOURCE}' and replaced_by is null
"""
_ITEM = "number, passage_id, sentence_id, wording_id, first_word, last_word, asked"
_WORDINGS = """
    select passage_id, array(
        select lowercase from store.block join store.word on block_id = block.id
        where alignment_id = shown.alignment_id order by position
    )
    from store.shown where passage_id = %s
"""


class StoredTask(NamedTuple):
    id: int
    name: str
    unit: str
    question: str
    choices: list[str]
    selections: list[str]
    created_at: datetime
    size: int


class StoredItem(NamedTuple):
    """A sentence as the words `first_word` to `last_word` of a wording. `asked` counts the same words."""

    number: int
    passage_id: int
    sentence_id: int | None
    wording_id: int
    first_word: int
    last_word: int
    asked: list[int] | None


class StoredAnswer(NamedTuple):
    """One author's value for a word, or for the sentence that begins with it."""

    passage_id: int
    sentence_id: int
    position: int
    word: str
    author: str
    value: str


def read_tasks(connection: Connection, name: str | None = None) -> list[StoredTask]:
    query = """
        select id, name, unit, question, choices, selections, created_at,
            (select count(*) from store.task_item where task_id = task.id)
        from store.task where name = coalesce(%s, name) order by id
    """
    return list(map(StoredTask._make, connection.execute(query, [name])))


def write_task(connection: Connection, name: str, unit: str, question: str, choices: Sequence[str]) -> None:
    query = "insert into store.task (name, unit, question, choices, selections) values (%s, %s, %s, %s, '{}')"
    with next_ids(connection, "task"):
        connection.execute(query, [name, unit, question, list(choices)])


def delete_task(connection: Connection, task_id: int) -> None:
    connection.execute("delete from store.task where id = %s", [task_id])


def write_items(connection: Connection, task_id: int, items: Sequence[StoredItem], selection: str) -> None:
    connection.cursor().executemany(
        f"""
        insert into store.task_item (task_id, {_ITEM}, recording)
        select %s, %s, %s, %s, %s, %s, %s, %s::int[], recording from store.passage
        join store.alignment on alignment.id = alignment_id join store.revision on revision.id = revision_id
        where passage.id = %s
        """,
        [(task_id, *item, item.passage_id) for item in items],
    )
    query = "update store.task set selections = selections || %s::text where id = %s"
    connection.execute(query, [selection, task_id])


def read_items(connection: Connection, task_id: int, number: int | None = None) -> list[StoredItem]:
    query = f"""
        select {_ITEM} from store.task_item where task_id = %s and number = coalesce(%s, number) order by 1
    """
    return list(map(StoredItem._make, connection.execute(query, [task_id, number], prepare=False)))


def read_item_numbers(connection: Connection, task_id: int) -> list[int]:
    query = "select array(select number from store.task_item where task_id = %s order by 1)"
    return list(scalar(connection, query, task_id))


def read_shown_wording(connection: Connection, passage_id: int) -> tuple[str, ...]:
    """Return a passage's words in lower case, or none if it has been removed."""
    row = connection.execute(_WORDINGS, [passage_id], binary=True).fetchone()
    return tuple(row[1]) if row else ()


def read_answered(connection: Connection, task: StoredTask) -> dict[str, set[int]]:
    """Return the numbers of the items that each author has answered."""
    query = f"""
        select distinct author collate "C", source_key::int from {_ANSWERS}
            and source_key in (select number::text from store.task_item where task_id = %(id)s)
        order by 1
    """
    rows = connection.execute(query, {"name": task.name, "id": task.id}, prepare=False)
    return {author: {row[1] for row in own} for author, own in groupby(rows, lambda row: row[0])}


def answer_ids(connection: Connection, name: str, author: str, number: int) -> list[int]:
    """List the stored values of an author's answer to one item, whether or not they still have a place."""
    query = f"select annotation.id from {_ANSWERS} and source_key = %(key)s and author = %(author)s"
    rows = connection.execute(query, {"name": name, "author": author, "key": str(number)})
    return [key for (key,) in rows]


def read_task_answers(connection: Connection, name: str) -> list[StoredAnswer]:
    """Return every answer that has a place in its passage's current alignment."""
    query = f"""
        select answer.passage_id, sentence_id, place.position, word, author, value
        from (select annotation.id, passage_id, author, value from {_ANSWERS}) as answer
        join store.passage on passage.id = answer.passage_id
        join store.annotation_place as place
            on (annotation_id, place.alignment_id) = (answer.id, passage.alignment_id)
        join store.word on (word.block_id, word.position) = (place.block_id, place.position)
    """
    rows = connection.execute(query, {"name": name}, binary=True, prepare=False)
    return list(map(StoredAnswer._make, rows.fetchall()))


def erase_items(connection: Connection, passages: list[int], recordings: Sequence[str]) -> None:
    """Delete these passages' and recordings' items. How their tasks were made may name them, so that goes."""
    connection.execute(
        """
        with erased as (
            delete from store.task_item where passage_id = any(%b::int[]) or recording = any(%b::text[])
            returning task_id
        )
        update store.task set selections = '{}' where id in (table erased)
        """,
        [passages, list(recordings)],
    )
    connection.execute("delete from store.task where id not in (select task_id from store.task_item)")
