"""Take passages out of the corpus, with all their runs' rows. Their files stay where they are."""

from collections.abc import Sequence
from typing import NamedTuple

from corpus.books.book_file import tidy
from corpus.db import removal
from corpus.db.connection import Connection, writing
from corpus.db.erasure import Stored, documents_near, forget_unused_text, read_stored
from corpus.db.upkeep import refresh_statistics
from corpus.errors import EmphoraError, UsageError
from corpus.records.rows import Rows
from corpus.runs.label import complete_labels, measure_for_labels


class Target(NamedTuple):
    """What the user named. Without a book, a reader or a speaker stands for all that the person has said."""

    book: str | None
    passage: str | None
    reader: str | None
    speaker: str | None


def remove(connection: Connection, target: Target, force: bool) -> Rows:
    with writing(connection):
        found = find_passages([each for each in read_stored(connection) if each.words], target)
        ids = [each.passage_id for each in found]
        name = repr(target.passage or target.speaker or target.book or target.reader)
        if datasets := removal.datasets_made_from(connection, ids):
            raise EmphoraError(
                f"{name} cannot be removed, since a dataset was made from it: {datasets}\n"
                "Drop those with `emphora dataset drop`, or add --erase."
            )
        if not force and (corrections := removal.count_corrections(connection, ids)):
            raise EmphoraError(
                f"{name} has {corrections} correction(s), which would leave the corpus with it; "
                "add --force if you mean it"
            )
        delete_passages(connection, ids)
    refresh_statistics(connection, sum(each.words for each in found))
    return Rows(Stored._fields[1:5], [tuple(each[1:5]) for each in found])


def delete_passages(
    connection: Connection, ids: list[int], revisions: Sequence[int] = (), emptied_runs: Sequence[int] = ()
) -> None:
    """Delete the passages and revisions from every run, and their words wherever nothing else has them."""
    documents = documents_near(connection, ids, list(revisions))
    removal.delete_alignments(connection, ids, list(revisions))
    removal.delete_runs(connection, list(emptied_runs))
    removal.remove_unused(connection)
    forget_unused_text(connection, documents)
    # What was pooled over a speaker must not go on counting what has gone.
    removal.unlabel_pooled(connection)
    measure_for_labels(connection, [])
    complete_labels(connection)


def find_passages(passages: list[Stored], target: Target) -> list[Stored]:
    """Match names exactly, since a second book often differs from the first by one capital letter."""
    book, passage, reader, speaker = (None if name is None else tidy(name) for name in target)
    if book is not None:
        passages = _of_book(passages, book, reader, one_reader=speaker is None)
    elif passage is not None or bool(reader) == bool(speaker):
        raise UsageError("name a book, or give only --speaker NAME for all that one person has said")
    else:
        speaker = speaker or reader
    if passage is not None:
        if not (named := [each for each in passages if tidy(each.passage) == passage]):
            raise EmphoraError(f"{book!r} has no passage {passage!r}; its first is {passages[0].passage!r}")
        passages = named
    if speaker == "":
        raise UsageError("--speaker takes a name")
    if speaker is not None:
        passages = [
            each
            for each in passages
            if speaker in map(tidy, (each.reader or "", *each.speakers, *each.labels))
        ]
        if not passages:
            raise EmphoraError(
                f"there is no speaker {speaker!r}{f' in {book!r}' if book else ''}; "
                '`emphora sql "select distinct book, speaker from sentences"` lists them'
            )
    return passages


def _of_book(passages: list[Stored], book: str, reader: str | None, one_reader: bool) -> list[Stored]:
    found = [
        each for each in passages if tidy(each.book) == book and reader in (None, tidy(each.reader or ""))
    ]
    if not found:
        read_by = "" if reader is None else f" read by {reader}" if reader else " without a reader"
        raise EmphoraError(
            f'there is no book {book!r}{read_by}; `emphora sql "select book, reader from books"` lists them'
        )
    if one_reader and len(readers := dict.fromkeys(each.reader or "" for each in found)) > 1:
        choices = " or ".join(f"--reader {each!r}" for each in readers)
        raise EmphoraError(f"{len(readers)} books are called {book!r}; add {choices}")
    return found
