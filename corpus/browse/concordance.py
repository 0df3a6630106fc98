"""A page of a search's hits, or of a query's rows, each in its sentence."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from corpus.browse.excerpts import ShownSentence, ShownWord, read_sentences, span_of
from corpus.db.connection import Connection
from corpus.db.query import stream_query
from corpus.errors import EmphoraError, UsageError
from corpus.limits import PAGED_ROWS
from corpus.records.pieces import Piece
from corpus.records.rows import Rows
from corpus.records.timing import Span
from corpus.search.hits import Hit

# With LIMIT and OFFSET, each page would get a plan and a sort of its own, which order tied rows differently.
# Here the sort has one bound, and the planner cannot see the offset, so all pages are cut from one order.
_PAGE = """
    select * from (
        select *, row_number() over () as "row of the result"
        from (select * from (\n{query}\n) as query limit {most:d}) as result
    ) as numbered
    where "row of the result" > (select {offset:d}) limit {limit:d}
"""


@dataclass(frozen=True)
class Line:
    """A sentence of a concordance, with its pieces divided into `left`, `match` and `right`."""

    sentence: ShownSentence
    left: list[Piece]
    match: list[Piece]
    right: list[Piece]

    @property
    def words(self) -> list[ShownWord]:
        """The words that matched."""
        return [self.sentence.words[piece.word] for piece in self.match if piece.word is not None]

    @property
    def span(self) -> Span | None:
        return span_of(self.words)


def page_of_query(url: str, query: str, limit: int, offset: int, seconds: float, run: str | None) -> Rows:
    """Run a query for one page of rows. Pages of one size hold each row once, whatever its order by."""
    PAGED_ROWS.check(offset + 1, "the result up to this page", UsageError)
    started = time.monotonic()
    stream = partial(stream_query, url, run=run, seconds=seconds, restricted=True, repeatable=True)
    try:
        paged = _PAGE.format(
            query=query.strip().rstrip(";"), most=PAGED_ROWS.most + limit, offset=offset, limit=limit
        )
        result = stream(paged)
        return Rows(result.columns[:-1], [row[:-1] for row in result])
    except EmphoraError:
        if time.monotonic() - started > seconds / 2:
            raise
    # Not every statement can be a subquery, and an error should speak of the query as it was written.
    result = stream(query)
    return Rows(result.columns, list(islice(result, offset, offset + limit)))


def lines_of_hits(connection: Connection, hits: Iterable[Hit], run: str | None = None) -> list[Line]:
    hits = list(hits)
    sentences = read_sentences(connection, {hit.sentence_id for hit in hits}, run)
    return [
        Line(sentences[hit.sentence_id], hit.left, hit.match, hit.right)
        for hit in hits
        if hit.sentence_id in sentences
    ]


def lines_of_rows(connection: Connection, rows: Rows, run: str | None = None) -> list[Line | None]:
    """A row's `sentence_id` names its sentence, and its `position`, if it has one, the word that matched."""
    places = [(_whole_number(row, "sentence_id"), _whole_number(row, "position")) for row in rows.dicts()]
    sentences = read_sentences(connection, {each for each, _ in places if each is not None}, run)
    return [_line(sentences[each], position) if each in sentences else None for each, position in places]


def _whole_number(row: dict[str, Any], column: str) -> int | None:
    value = row.get(column)
    return value if type(value) is int else None


def _line(sentence: ShownSentence, position: int | None) -> Line:
    for index, piece in enumerate(sentence.pieces):
        if piece.word is not None and sentence.words[piece.word].position == position:
            return Line(sentence, sentence.pieces[:index], [piece], sentence.pieces[index + 1 :])
    return Line(sentence, [], sentence.pieces, [])
