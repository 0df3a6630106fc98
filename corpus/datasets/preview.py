"""What the next version of a dataset would hold, without making it."""

from dataclasses import dataclass

from corpus.datasets.create import start_from_corpus
from corpus.datasets.dataset import Dataset, read_versions
from corpus.datasets.from_corpus import pick_sentences
from corpus.datasets.selection import Selection, condition_for
from corpus.db.connection import Connection, plain_errors, show_run


@dataclass(frozen=True)
class DatasetPreview:
    """The version that would be made, before its sentences are divided into splits.

    The query names `named` sentences, passages or books, and `named_by` has the columns that it does so by.
    `earlier` is the version that the name means now.
    """

    name: str
    version: int
    holds: str
    sentences: int
    passages: int
    words: int
    named: int
    named_by: list[str]
    earlier: Dataset | None
    notes: list[str]


def preview_dataset(
    connection: Connection, url: str, name: str, given: Selection, of: str | None
) -> DatasetPreview:
    with plain_errors(), connection.transaction(force_rollback=True):
        draft = start_from_corpus(connection, name, given, of, None)
        selection, whole = draft.selection, draft.holds == "passages"
        show_run(connection, selection.run or None)
        pick_sentences(draft, condition_for(connection, url, selection, whole))
        [(sentences, passages, words)] = connection.execute(
            "select count(*), count(distinct passage_id), sum(words) from chosen"
        )
        wanted = connection.execute("select count(*) over (), * from wanted limit 1")
        named_by = [column.name for column in (wanted.description or [])[1:]]
        [(named, *_)] = wanted
        earlier = next(reversed(read_versions(connection, name)), None)
        sizes = sentences, passages, words, named
        return DatasetPreview(name, draft.next_number(), draft.holds, *sizes, named_by, earlier, draft.notes)
