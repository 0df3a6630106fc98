"""One passage, as printed and as spoken."""

from dataclasses import dataclass
from typing import Any

from psycopg.rows import dict_row

from corpus.db.connection import Connection, reading, scalar
from corpus.errors import EmphoraError
from corpus.records.pieces import Piece, pieces
from corpus.records.rows import Rows
from corpus.records.timing import Span

_WORD_COLUMNS = (
    "sentence_id, position, speaker, word, spoken, status, confidence, start_s, end_s, syllables, "
    "standard_duration, level, emphatic, prominence, corrected, excluded"
)
_CHOICES_NAMED = 5


@dataclass(frozen=True)
class PassageView:
    """A passage as `emphora show` prints it.

    `details` is its row of `passages`, `sentences` holds each sentence's pieces by its id, and `unmatched` is
    the speech that is not in the text.
    """

    details: dict[str, Any]
    words: Rows
    sentences: dict[int, list[Piece]]
    unmatched: list[Span]


def read_passage(
    connection: Connection,
    name: str,
    book: str | None = None,
    reader: str | None = None,
    run: str | None = None,
) -> PassageView:
    with reading(connection, run):
        details = _find(connection, name, book, reader)
        key = [details["passage_id"]]
        words = connection.execute(
            f"select {_WORD_COLUMNS} from words where passage_id = %s order by position", key
        )
        sentences = connection.execute(
            "select sentence_id, text, tokens, is_word from sentences where passage_id = %s",
            key,
        )
        unmatched = connection.execute(
            "select start_s, end_s from unmatched_speech where passage_id = %s order by 1", key
        )
        return PassageView(
            details,
            Rows(_WORD_COLUMNS.split(", "), words.fetchall()),
            {sentence_id: list(pieces(*arrays)) for sentence_id, *arrays in sentences},
            [Span(*row) for row in unmatched],
        )


def _find(connection: Connection, name: str, book: str | None, reader: str | None) -> dict[str, Any]:
    found = (
        connection.cursor(row_factory=dict_row)
        .execute(
            """
            select * from passages
            where %(name)s in (passage, book || '/' || passage)
                and (%(book)s::text is null or store.fold(book) = store.fold(%(book)s))
                and (%(reader)s::text is null or store.fold(reader) = store.fold(%(reader)s))
            order by book collate "C", reader collate "C"
            """,
            {"name": name, "book": book, "reader": reader},
        )
        .fetchall()
    )
    if len(found) > 1:
        books = (row["book"] + (f" (read by {row['reader']})" if row["reader"] else "") for row in found)
        choices = "; ".join(list(books)[:_CHOICES_NAMED])
        raise EmphoraError(f"{len(found)} books have a passage {name!r}; add --book or --reader: {choices}")
    if not found:
        query = """
            select passage from passages
            order by strpos(store.fold(passage), store.fold(%s)) > 0 desc, passage collate "C" limit 1
        """
        example = scalar(connection, query, name)
        remedy = f'`emphora sql "select book, passage from passages"` lists them, such as {example!r}'
        raise EmphoraError(f"no passage {name!r} was found; {remedy if example else 'the corpus is empty'}")
    return found[0]
