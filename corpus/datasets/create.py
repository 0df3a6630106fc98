"""Freeze the next version of a dataset, in one transaction."""

from collections.abc import Sequence
from pathlib import Path

from corpus.datasets.dataset import Dataset, find_dataset
from corpus.datasets.draft import Draft
from corpus.datasets.selection import Selection
from corpus.datasets.splits import SHARES
from corpus.db.connection import Connection, writing
from corpus.errors import UsageError
from corpus.intake.files import Paths


def create_from_corpus(
    connection: Connection,
    name: str,
    selection: Selection | None,
    of: str = "sentences",
    split_by: str | None = None,
    shares: Sequence[float] | None = None,
    run: str | None = None,
    include_unusable: bool = False,
) -> Dataset:
    from corpus.datasets.from_corpus import freeze_corpus

    if of not in ("sentences", "passages"):
        raise UsageError("--of must be sentences or passages")
    with writing(connection):
        draft = Draft(connection, name, of, shares or SHARES)
        freeze_corpus(draft, selection, run, split_by, include_unusable)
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
