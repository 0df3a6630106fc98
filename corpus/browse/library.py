"""The corpus as the explorer shows it: books and passages with their quality, their text and their sound."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from psycopg.rows import dict_row

from corpus.browse.concordance import Line, lines_of_hits, lines_of_rows, page_of_query
from corpus.browse.excerpts import (
    Excerpt,
    ShownSegment,
    ShownSentence,
    passage_details,
    read_excerpt,
    read_phones,
    read_segments_of,
    read_sentences,
)
from corpus.browse.listening import Playback, open_audio, sentence_formants, sentence_pitch
from corpus.browse.side_by_side import SideBySide, count_differences, runs_covering, side_by_side
from corpus.browse.voices import VoiceSummary, read_voices
from corpus.db.browsing import shown_passages
from corpus.db.connection import Connection, reading
from corpus.db.search.names import read_names
from corpus.errors import UsageError
from corpus.records.rows import Rows
from corpus.records.timing import Phone, Span
from corpus.search.hits import Hit

# `fit` is the share of the printed words that are aligned, times the share of the time that is not
# taken up by speech outside the text.
_QUALITY = """
    count(*) as passages, sum(duration_s) as duration_s, sum(aligned + doubtful) as words,
    sum(doubtful) as doubtful, sum(unspoken) as unspoken, sum(unmatched_s) as unmatched_s,
    sum(aligned)::float8 / sum(words) * coalesce(1 - sum(unmatched_s) / nullif(sum(duration_s), 0), 1) as fit
"""
_LISTED = {
    "books": "book, reader, book_id, genre",
    "passages": "book, reader, passage, passage_id, book_id, genre",
}
_ORDERS = {
    "books": 'book collate "C", reader collate "C"',
    "passages": 'book collate "C", reader collate "C", passage collate "C"',
}
# Typed letters must begin a word, so that "fiction" finds neither nonfiction nor non-fiction.
_WORD_START = "(?<![[:lower:]])(?<!non[- ])"
_LISTING = """
    select {columns}, {quality}, count(*) over () as listed from passages
    where (%(book_id)s::bigint is null or book_id = %(book_id)s)
        and (%(among)s::int[] is null or passage_id in (select unnest(%(among)s::int[])))
    group by {columns}
    having %(named)s = ''
        or bool_or(store.fold(concat_ws(' ', book, reader, genre, passage)) ~ store.fold(%(named)s))
    order by {order} limit %(limit)s offset %(offset)s
"""


@dataclass(frozen=True)
class Listing:
    """Some rows, of `total` in all."""

    rows: list[dict[str, Any]]
    total: int


class Library:
    """What the explorer shows, under one run or the current ones."""

    def __init__(self, connection: Connection, url: str, run: str | None) -> None:
        self._connection, self._url, self._run = connection, url, run

    def is_empty(self) -> bool:
        """Return True if there is no passage to show."""
        return not self._rows("select passage_id from passages limit 1")

    def totals(self) -> dict[str, Any]:
        """Return the number of books, and the length, words and fit of the whole corpus."""
        return self._rows(f"select count(distinct book_id) as books, {_QUALITY} from passages")[0]

    def book(self, book_id: int) -> dict[str, Any] | None:
        """Return a book's row of the view `books`, or None."""
        return next(iter(self._rows("select * from books where book_id = %(id)s", id=book_id)), None)

    def passage(self, passage_id: int) -> dict[str, Any]:
        """Return a passage's row of the view `passages`."""
        with reading(self._connection, self._run):
            return passage_details(self._connection, passage_id)

    def listing(
        self,
        of: str = "books",
        *,
        book_id: int | None = None,
        named: str = "",
        also_in: str | None = None,
        worst_first: bool = False,
        limit: int | None = None,
        offset: int = 0,
    ) -> Listing:
        """List the books or passages with a word in their title, reader, genre or name that begins `named`.

        A book is listed whole if any of its passages is found. `also_in` is another run that must cover them.
        """
        if of not in _LISTED:
            raise UsageError("the library lists books or passages")
        among = None
        if also_in:
            with reading(self._connection, also_in):
                among = shown_passages(self._connection)
        order = f"{'fit, ' if worst_first else ''}{_ORDERS[of]}"
        query = _LISTING.format(columns=_LISTED[of], quality=_QUALITY, order=order)
        named = (_WORD_START if named[:1].lower().islower() else "") + re.escape(named)
        rows = self._rows(query, book_id=book_id, named=named, among=among, limit=limit, offset=offset)
        return Listing(rows, rows[0]["listed"] if rows else 0)

    def names(self, kind: str, typed: str = "", limit: int = 100) -> list[str]:
        """List the names of a `kind` that hold `typed`. The kinds are book, passage, speaker and genre."""
        with reading(self._connection):
            return read_names(self._connection, kind, typed, limit)

    def columns(self, views: Sequence[str] = ("words",)) -> list[dict[str, Any]]:
        """Return the rows of the view `catalogue` for some views, in the order of their columns."""
        query = "select * from catalogue where view = any(%(views)s) order by view desc, number"
        return self._rows(query, views=list(views))

    def first_within(self, hits: Sequence[Hit], seconds: float) -> Sequence[Hit]:
        """Return the first hits whose passages last at most this long in all, or else the first passage's."""
        query = "select passage_id, duration_s from passages where passage_id = any(%(ids)s::int[])"
        rows = self._rows(query, ids=[hit.passage_id for hit in hits])
        uncounted = {row["passage_id"]: row["duration_s"] for row in rows}
        for number, hit in enumerate(hits):
            seconds -= uncounted.pop(hit.passage_id, 0)
            if seconds < 0 and hit.passage_id != hits[0].passage_id:
                return hits[:number]
        return hits

    def voices(self) -> dict[str, list[VoiceSummary]]:
        """Scores, speaking rate and emphasis, by `genre` and by `speaker`."""
        return read_voices(self._connection, self._run)

    def excerpt(self, passage_id: int, *, page: int = 1, position: int | None = None) -> Excerpt:
        """A page of a passage: the one that holds the word at `position`, if that is given."""
        return read_excerpt(self._connection, passage_id, page, position, self._run)

    def sentence(self, sentence_id: int) -> ShownSentence | None:
        """Return a printed sentence with its words, or None."""
        return read_sentences(self._connection, [sentence_id], self._run).get(sentence_id)

    def sentences(self, ids: Iterable[int]) -> dict[int, ShownSentence]:
        """Return those of these printed sentences that the corpus has, by id."""
        return read_sentences(self._connection, ids, self._run)

    def phones(self, sentence_id: int) -> list[Phone]:
        """Return a sentence's phones, with their times."""
        return read_phones(self._connection, sentence_id, self._run)

    def segments(self, sentence: ShownSentence, unit: str) -> list[ShownSegment]:
        """Return a sentence's timed `phones` or `syllables`, with their words' positions."""
        return read_segments_of(self._connection, sentence, unit, self._run)

    def audio(self, passage_id: int) -> Playback:
        """Open a passage's recording. One that has moved, or changed since it was aligned, is refused."""
        return open_audio(self._connection, passage_id, self._run)

    def pitch(self, sentence: ShownSentence, span: Span) -> tuple[list[float], list[float]]:
        """Return times within `span`, and the pitch of the sentence's speaker at each."""
        return sentence_pitch(self._connection, sentence, span, self._run)

    def formants(self, sentence: ShownSentence, times_s: Sequence[float]) -> list[list[float]]:
        """Return F1 to F3 in Hz at each of some rising times in a sentence."""
        return sentence_formants(self._connection, sentence, times_s, self._run)

    def page_of_query(self, query: str, limit: int, offset: int = 0, seconds: float = 10) -> Rows:
        """Some rows of a query that is run as `Corpus.restricted_sql` runs it."""
        return page_of_query(self._url, query, limit, offset, seconds, self._run)

    def lines_of_hits(self, hits: Iterable[Hit]) -> list[Line]:
        return lines_of_hits(self._connection, hits, self._run)

    def lines_of_rows(self, rows: Rows) -> list[Line | None]:
        """Each row in its sentence; None for one that names no sentence."""
        return lines_of_rows(self._connection, rows, self._run)

    def runs_covering(self, passage_id: int) -> list[str]:
        """The names of the passage's alignment and label runs, the oldest first."""
        return runs_covering(self._connection, passage_id)

    def side_by_side(self, passage_id: int, a: str, b: str, *, page: int = 1) -> SideBySide:
        """Return a page of a passage under the runs `a` and `b`, with each word's difference."""
        return side_by_side(self._connection, passage_id, a, b, page)

    def differences(self, passage_id: int, a: str, b: str) -> Counter[str]:
        """Count the words of a whole passage that differ between two runs, by the kind of difference."""
        return count_differences(self._connection, passage_id, a, b)

    def _rows(self, query: str, **parameters: Any) -> list[dict[str, Any]]:
        with reading(self._connection, self._run):
            cursor = self._connection.cursor(row_factory=dict_row)
            return cursor.execute(query, parameters, prepare=False).fetchall()
