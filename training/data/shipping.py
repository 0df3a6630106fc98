"""Export datasets for a cluster's workers, which cannot reach a private server and are sent no password."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from corpus.datasets import manifest
from corpus.records.examples import Part
from training.data.sources import ExportedSource, Source

if TYPE_CHECKING:
    from corpus.datasets.dataset import Dataset


class Recorded(Source, Protocol):
    """A source that knows where its passages' recordings are."""

    def parts(self, *, audio: bool) -> Iterator[Part]: ...


class Datasets(Protocol):
    def dataset(self, reference: str) -> Recorded: ...


def shipped(dataset: "Dataset", out: Path) -> Path:
    """Export a dataset into an experiment's folder unless it is already there, and return the export."""
    folder = out / "datasets" / f"{dataset}-{dataset.hash[:12]}"
    if not (folder / manifest.NAME).exists():
        dataset.export(folder, "jsonl")
    return folder


@dataclass(frozen=True)
class Shipment:
    """Takes the corpus's place in a worker. Exports have no recordings, so `parts` says where those are."""

    exports: dict[str, Path]
    parts: dict[str, list[Part]] = field(default_factory=dict)

    def dataset(self, reference: str) -> Recorded:
        return _WithParts(self.exports[reference], self.parts.get(reference, ()))


class _WithParts(ExportedSource):
    def __init__(self, folder: Path, parts: Sequence[Part]) -> None:
        super().__init__(folder, ExitStack())
        self._parts = parts

    def parts(self, *, audio: bool) -> Iterator[Part]:
        return iter(self._parts)
