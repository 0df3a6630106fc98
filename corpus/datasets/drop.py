"""Delete a version of a dataset, whole."""

from collections.abc import Callable
from dataclasses import asdict

from corpus.datasets.dataset import Dataset, find_dataset, read_versions
from corpus.datasets.earlier import last_selection
from corpus.db.connection import Connection, writing
from corpus.db.datasets import delete_version, keep_selection
from corpus.errors import EmphoraError, UsageError


def drop_dataset(connection: Connection, reference: str, confirm: Callable[[Dataset], bool] | None) -> None:
    version = find_dataset(connection, reference)
    # A bare name could mean the latest version or all of them.
    if "@" not in reference:
        raise UsageError(f"name the version to drop, such as {version}; `emphora dataset list` shows them")
    # Before the write lock, so that no other command waits for the answer.
    if confirm and not confirm(version):
        raise EmphoraError(f"{version} was not dropped")
    with writing(connection):
        is_last = len(read_versions(connection, version.name)) == 1
        drop_version(find_dataset(connection, reference), keep_its_selection=is_last)


def drop_version(version: Dataset, keep_its_selection: bool) -> None:
    """Delete a version. Without `keep_its_selection`, the next one follows the latest that is left."""
    connection = version.connection
    if keep_its_selection and (selection := last_selection(connection, version.name)):
        keep_selection(connection, version.name, asdict(selection))
    delete_version(connection, version.id)
