"""Take a book or a passage out of the corpus, with all its runs' rows. Its files stay where they are."""

from typing import Any

from psycopg.rows import namedtuple_row

from corpus.db.connection import Connection, scalar, writing
from corpus.db.upkeep import refresh_statistics
from corpus.errors import EmphoraError
from corpus.intake.book_file import tidy
from corpus.labelling import complete_labels
from corpus.rows import Rows
from corpus.runs import remove_unused

_NAMED = """
    select passage_id, book, reader, passage, words from passages
    where book = %(book)s and coalesce(reader, '') = coalesce(%(reader)s, reader, '')
    order by reader collate "C", passage collate "C"
"""
_DATASETS = """
    select string_agg(distinct name || '@' || version.number, ', ')
    from store.dataset_source
    join store.alignment on alignment.id = alignment_id
    join store.dataset_version as version on version.id = version_id
    join store.dataset on dataset.id = dataset_id
    where passage_id = any(%b::int[])
"""
_CORRECTIONS = "select count(*) from store.correction where passage_id = any(%b::int[]) and undone_at is null"
# Percentiles that were pooled over a speaker would go on counting what has gone.
_UNLABEL_POOLED = """
    update store.passage set label_run_id = null
    from (select * from store.run where chosen_at is not null order by chosen_at desc limit 1) as chosen
    where label_run_id = chosen.id and parameters ? 'inputs'
"""


def remove(connection: Connection, book: str, passage: str | None, reader: str | None, force: bool) -> Rows:
    with writing(connection):
        found = _find(connection, tidy(book), passage, None if reader is None else tidy(reader))
        ids = [each.passage_id for each in found]
        name = repr(found[0].book if passage is None else found[0].passage)
        if datasets := scalar(connection, _DATASETS, ids):
            raise EmphoraError(f"{name} cannot be removed, since a dataset was made from it: {datasets}")
        if not force and (corrections := scalar(connection, _CORRECTIONS, ids)):
            raise EmphoraError(
                f"{name} has {corrections} correction(s), which would leave the corpus with it; "
                "add --force if you mean it"
            )
        connection.execute(
            """
            update store.passage set (alignment_id, label_run_id, measure_run_id) = (null, null, null)
            where id = any(%b::int[])
            """,
            [ids],
        )
        connection.execute("delete from store.alignment where passage_id = any(%b::int[])", [ids])
        remove_unused(connection)
        if connection.execute(_UNLABEL_POOLED).rowcount:
            complete_labels(connection)
    refresh_statistics(connection, sum(each.words for each in found))
    return Rows(found[0]._fields[1:], [tuple(each[1:]) for each in found])


def _find(connection: Connection, book: str, passage: str | None, reader: str | None) -> list[Any]:
    """Names must be exact: a second book often differs from the first by one capital letter."""
    cursor = connection.cursor(row_factory=namedtuple_row)
    found: list[Any] = cursor.execute(_NAMED, {"book": book, "reader": reader}).fetchall()
    if not found:
        read_by = "" if reader is None else f" read by {reader}" if reader else " without a reader"
        raise EmphoraError(
            f'there is no book {book!r}{read_by}; `emphora sql "select book, reader from books"` lists them'
        )
    if len(readers := dict.fromkeys(each.reader or "" for each in found)) > 1:
        choices = " or ".join(f"--reader {each!r}" for each in readers)
        raise EmphoraError(f"{len(readers)} books are called {book!r}; add {choices}")
    if passage is None:
        return found
    if not (named := [each for each in found if tidy(each.passage) == tidy(passage)]):
        raise EmphoraError(f"{book!r} has no passage {passage!r}; its first is {found[0].passage!r}")
    return named
