"""Freeze the next version of a dataset, in one transaction."""

from collections.abc import Sequence
from pathlib import Path

from corpus.datasets.dataset import Dataset, find_dataset
from corpus.datasets.draft import Draft
from corpus.datasets.splits import SHARES
from corpus.db.connection import Connection, writing
from corpus.errors import UsageError
from corpus.intake.files import Paths


def create_from_corpus(
    connection: Connection,
    url: str,
    name: str,
    query: str | None,
    of: str,
    split_by: str | None,
    shares: Sequence[float] | None,
    run: str | None,
    include_unusable: bool,
) -> Dataset:
    from corpus.datasets.from_corpus import freeze_corpus

    if of not in ("sentences", "passages"):
        raise UsageError("--of must be sentences or passages")
    with writing(connection):
        draft = Draft(connection, name, of, shares or SHARES)
        freeze_corpus(draft, url, query, run, split_by, include_unusable)
        return find_dataset(connection, name)


def create_from_files(
    connection: Connection,
    name: str,
    files: Paths,
    annotator: int | None,
    shares: Sequence[float] | None,
    credit: dict[str, str | None],
) -> Dataset:
    from corpus.datasets.from_files import freeze_files

    with writing(connection):
        draft = Draft(connection, name, "text", shares or SHARES)
        freeze_files(
            draft, list(map(Path, [files] if isinstance(files, str | Path) else files)), annotator, credit
        )
        return find_dataset(connection, name)
