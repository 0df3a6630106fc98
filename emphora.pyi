from corpus import database, open
from corpus.api import Corpus
from corpus.datasets.dataset import Dataset
from corpus.datasets.manifest import read_export
from corpus.errors import EmphoraError, OutageError, UsageError
from corpus.records.rows import Rows
from corpus.standalone.folders import align_files
from corpus.standalone.single import align
from training import (
    evaluate,
    load_labeller,
    load_recogniser,
    load_segmenter,
    run_experiment,
    train,
    train_segmenter,
)

__all__ = [
    "Corpus",
    "Dataset",
    "EmphoraError",
    "OutageError",
    "Rows",
    "UsageError",
    "align",
    "align_files",
    "database",
    "evaluate",
    "load_labeller",
    "load_recogniser",
    "load_segmenter",
    "open",
    "read_export",
    "run_experiment",
    "train",
    "train_segmenter",
]

def main() -> None: ...
