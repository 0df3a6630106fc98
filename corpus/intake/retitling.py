"""Recordings that the corpus already has under another title or reader."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from corpus.db import catalogue
from corpus.db.connection import Connection, writing
from corpus.intake.book_file import tidy
from corpus.intake.files import audio_digest
from corpus.records import Passage

_NAMESAKES = """
    select passage, passage_id, book_id, book, reader, audio, revision from passages
    where passage = any(%b::text[]) and audio is not null
    order by passage_id
"""


class _Stored(NamedTuple):
    passage_id: int
    book_id: int
    title: str
    reader: str | None
    audio: str
    revision: str

    @property
    def named_after_its_folder(self) -> bool:
        return self.reader is None and self.title == tidy(Path(self.audio).parent.name)


def follow_recordings(connection: Connection, passages: Sequence[Passage]) -> dict[Path | None, str]:
    """Move a recording to its new book if the old one had only its folder's name.

    Nobody chose that name, so a new book.toml or a renamed folder corrects it. A title or reader that was
    chosen makes a book of its own: for those recordings, returns a note by the audio's path.
    """
    notes = {}
    with writing(connection):
        namesakes = defaultdict(list)
        for name, *row in connection.execute(_NAMESAKES, [[passage.name for passage in passages]]).fetchall():
            namesakes[name, audio_digest(row[-1])].append(_Stored(*row))
        for passage in passages:
            stored = namesakes[passage.name, audio_digest(passage.revision)]
            if not stored or (passage.book.title, passage.book.reader) in {
                (s.title, s.reader) for s in stored
            }:
                continue
            # Where the old file is still there, this one is a copy, and may be meant as another book.
            same_file = (s for s in stored if Path(s.audio) == passage.audio or not os.path.lexists(s.audio))
            old = next((each for each in same_file if each.named_after_its_folder), None)
            if old and _move(connection, old, passage):
                stored.remove(old)
            else:
                book = repr(stored[0].title) + (f", read by {stored[0].reader}" if stored[0].reader else "")
                notes[passage.audio] = (
                    f"the same recording is also in {book}, and now counts twice; see `emphora remove`"
                )
    return notes


def _move(connection: Connection, old: _Stored, passage: Passage) -> bool:
    """False if the new book has another recording of that name."""
    names = {"old": old.book_id, "new": catalogue.enter_book(connection, passage.book), "id": old.passage_id}
    moved = connection.execute(
        """
        update store.passage set book_id = %(new)s
        where id = %(id)s and name not in (select name from store.passage where book_id = %(new)s)
        """,
        names,
    ).rowcount
    # What options said of the book earlier comes along.
    connection.execute(
        """
        update store.book set
            author = coalesce(book.author, old.author), genre = coalesce(book.genre, old.genre),
            license = coalesce(book.license, old.license), source = coalesce(book.source, old.source)
        from store.book as old, store.passage
        where (old.id, book.id, passage.id, passage.book_id) = (%(old)s, %(new)s, %(id)s, %(new)s)
        """,
        names,
    )
    connection.execute(
        """
        delete from store.book
        where id = %(old)s and not exists (select from store.passage where book_id = book.id)
        """,
        names,
    )
    return bool(moved)
