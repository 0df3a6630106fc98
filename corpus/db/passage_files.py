"""Read which of the user's files each passage came from."""

from typing import NamedTuple

from corpus.db.connection import Connection


class PassageFiles(NamedTuple):
    passage_id: int
    book: str
    passage: str
    audio: str | None
    alignment_file: str | None
    labelled: bool


def read_passage_files(connection: Connection) -> list[PassageFiles]:
    """List the passages that are shown, in the order of their books and names."""
    rows = connection.execute(
        """
        select passage.id, title, passage.name, audio, alignment_file, shown.label_run_id is not null
        from store.shown
        join store.passage on passage.id = shown.passage_id
        join store.book on book.id = passage.book_id
        join store.alignment on alignment.id = shown.alignment_id
        join store.revision on revision.id = alignment.revision_id
        order by title collate "C", reader collate "C", passage.name collate "C"
        """
    )
    return [PassageFiles(*row) for row in rows]
