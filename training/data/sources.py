"""Where examples come from: a dataset in the corpus, an exported folder, or a list."""

import json
import tempfile
from array import array
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Protocol

import corpus
from corpus.datasets.manifest import read_export, read_manifest
from corpus.errors import EmphoraError
from corpus.records.examples import Example
from corpus.support.hashing import digest

_TRAINED_ON = ("tokens", "is_word", "labels", "prominence")


class Source(Protocol):
    """A dataset version that examples can be read from. `str()` gives its name and version."""

    @property
    def hash(self) -> str: ...

    @property
    def task(self) -> str: ...

    @property
    def holds(self) -> str: ...

    def examples(self, split: str) -> Iterator[Example]: ...

    def pick(self, split: str, places: Sequence[int]) -> Iterator[Example]:
        """Yield the examples at these positions of a split, counted from 0, in the order given."""


@dataclass(frozen=True)
class Listed:
    """Examples that are in memory."""

    name: str
    hash: str
    task: str
    splits: Mapping[str, Sequence[Example]]
    holds: str = "text"

    def __str__(self) -> str:
        return self.name

    def examples(self, split: str) -> Iterator[Example]:
        return iter(self.splits.get(split, ()))

    def pick(self, split: str, places: Sequence[int]) -> Iterator[Example]:
        return (self.splits[split][place] for place in places)


class ExportedSource:
    """A Parquet or JSON Lines export. Reading one imports no database library."""

    def __init__(self, folder: Path, closing: ExitStack) -> None:
        self.folder, self.manifest, self._closing = folder, read_manifest(folder), closing
        self.hash: str = self.manifest["hash"]
        self.task: str = self.manifest["task"]
        self.holds: str = self.manifest["holds"]
        self._spools: dict[str, tuple[IO[bytes], Sequence[int]]] = {}
        if self.manifest["format"] not in ("parquet", "jsonl"):
            raise EmphoraError(f"{folder} cannot be trained on; export the dataset --to parquet or jsonl")
        # A model records the dataset's hash, which has to be true of what it read.
        for name, entry in self.manifest["files"].items():
            if name.endswith(self.manifest["format"]) and digest(folder / name).hex() != entry["sha256"]:
                raise EmphoraError(f"{folder / name} has changed since it was exported; export it again")

    def __str__(self) -> str:
        return f"{self.manifest['name']}@{self.manifest['version']}"

    def examples(self, split: str) -> Iterator[Example]:
        return read_export(self.folder, split)

    def pick(self, split: str, places: Sequence[int]) -> Iterator[Example]:
        if split not in self._spools:
            self._spools[split] = self._spool(split)
        file, offsets = self._spools[split]
        for place in places:
            file.seek(offsets[place])
            yield json.loads(file.readline())

    def _spool(self, split: str) -> tuple[IO[bytes], Sequence[int]]:
        """Copy a split to a temporary file for random access, which Parquet does not offer by row."""
        file, offsets = self._closing.enter_context(tempfile.TemporaryFile()), array("q")  # noqa: SIM115
        for example in self.examples(split):
            offsets.append(file.tell())
            file.write(json.dumps({name: example.get(name) for name in _TRAINED_ON}).encode() + b"\n")
        return file, offsets


def check_split(source: Source, split: str) -> None:
    if next(source.examples(split), None) is None:
        raise EmphoraError(f"{source} has no {split} split; create a dataset with a share for it")


def run_parameters(source: Source, kind: str) -> list[dict[str, Any]]:
    """Return the parameters of the runs of a kind under a dataset. One made from files has no runs."""
    details = source.manifest if isinstance(source, ExportedSource) else getattr(source, "details", {})
    return [run["parameters"] for run in details.get("runs", ()) if run["kind"] == kind]


def is_folder(reference: str | Path) -> bool:
    """Tell whether a reference names an export. A plain name does only if such an export exists."""
    path = Path(reference).expanduser()
    return isinstance(reference, Path) or "/" in reference or (path / "manifest.json").exists()


@contextmanager
def open_source(reference: str | Path, db: str | Path | None = None) -> Iterator[Source]:
    """Open NAME or NAME@VERSION in the corpus at `db`, or an exported folder."""
    path = Path(reference).expanduser()
    if path.is_file() and (path.suffix or is_folder(reference)):
        raise EmphoraError(
            f"{reference} is a file; give the folder of an export, or the name of a dataset\n"
            f"To make one of it: emphora dataset create NAME --files {reference}"
        )
    with ExitStack() as closing:
        if is_folder(reference):
            yield ExportedSource(path, closing)
        else:
            yield closing.enter_context(corpus.open(db)).dataset(str(reference))
