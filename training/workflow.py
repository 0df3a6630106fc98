"""Train a model from a dataset's name to a saved folder, and score one."""

import hashlib
import json
import logging
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from corpus.errors import EmphoraError, UsageError
from corpus.intake.files import digest
from corpus.rows import Rows
from training.batches import sentences
from training.data import Source, check_split, open_source
from training.fit import Report, fit
from training.folders import check_free, checkpoint_beside
from training.model import Model
from training.scores import LOOKUP, score_lookup
from training.settings import NO_VECTORS, Settings
from training.spelling import fold
from training.tagger import choose_device, working_on

TASKS = ("emphasis", "compression")
# Raise it when the same data and settings would give another model: checkpoints and trials then start afresh.
TRAINING_VERSION = 1
_PRETRAINED_FILES = ("config.json", "model.safetensors", "tokenizer.json")
_SHORTEST_LEAK = 6  # tokens; shorter sentences recur by chance


def train(
    task: str,
    dataset: str | Path,
    out: Path,
    settings: Settings,
    aux: str | Path | None = None,
    db: str | Path | None = None,
    overwrite: bool = False,
    device: str | None = None,
    report: Report | None = None,
) -> Model:
    check_free(out, overwrite)
    with ExitStack() as closing:
        main = closing.enter_context(open_source(dataset, db))
        other = None if aux is None else closing.enter_context(open_source(aux, db))
        check_sources(task, main, other)
        if other:
            warn_of_overlap(main, other)
        recipe = fingerprint(task, main, other, settings)
        checkpoint = checkpoint_beside(out, recipe)
        model = train_from(task, main, other, settings, checkpoint, device, report)
    model.about["fingerprint"] = recipe
    model.save(out, overwrite)
    checkpoint.unlink(missing_ok=True)
    return model


def train_from(
    task: str,
    main: Source,
    aux: Source | None,
    settings: Settings,
    checkpoint: Path,
    device: str | None,
    report: Report | None = None,
) -> Model:
    with working_on(choose_device(device)):
        model = fit(main, settings, aux, checkpoint, report, task=task, device=device)
        dev = model.score(main, "dev")
    model.about |= {
        "language": next(main.examples("train")).get("language"),
        "versions": {name: version(name) for name in ("emphora", "torch")},
        "dev": dev,
        "dev_lookup": lookup(main, task, "dev", settings),
    }
    return model


def evaluate(model: Model, dataset: str | Path, split: str, db: str | Path | None = None) -> Rows:
    """The model's scores on a split, and those of a per-word majority lookup made from its train split."""
    with open_source(dataset, db) as source:
        check_sources(model.task, source, None)
        check_split(source, split)
        learnt = model.about["datasets"]["main"]
        if source.hash != learnt["hash"]:
            logging.getLogger(__name__).warning(
                "The model learnt from %s, not %s. If they share sentences, these scores may be too high.",
                learnt["name"],
                source,
            )
        return score_rows(
            model, split, model.score(source, split), lookup(source, model.task, split, model.settings)
        )


def score_rows(model: Model, split: str, scores: dict[str, float], baseline: dict[str, float]) -> Rows:
    named = ((model.settings.model, scores), (LOOKUP, baseline))
    return Rows.of(
        [{"model": name, "split": split} | {k: round(x, 2) for k, x in row.items()} for name, row in named]
    )


def lookup(source: Source, task: str, split: str, settings: Settings) -> dict[str, float]:
    return score_lookup(
        *(sentences(source.examples(each), task, settings.max_words) for each in ("train", split))
    )


def check_sources(task: str, main: Source, aux: Source | None) -> None:
    if task not in TASKS:
        raise UsageError(f"there is no task {task!r}; choose {' or '.join(TASKS)}")
    for source in filter(None, (main, aux)):
        if source.holds == "passages":
            raise EmphoraError(f"{source} holds whole passages; this task needs a dataset of sentences")
    if main.task not in (task, "tagging"):
        raise EmphoraError(f"{main} is labelled for {main.task}, not {task}; it can be the --aux dataset")


def warn_of_overlap(main: Source, aux: Source) -> None:
    """Two datasets that were made of the same text need not be split alike."""

    def texts(source: Source, split: str) -> Iterator[int]:
        tokens = (example["tokens"] for example in source.examples(split))
        return (hash("".join(map(fold, each))) for each in tokens if len(each) >= _SHORTEST_LEAK)

    held_out = {*texts(main, "dev"), *texts(main, "test")}
    if shared := len(held_out.intersection(texts(aux, "train"))):
        logging.getLogger(__name__).warning(
            "%d dev or test sentence(s) of %s are in the train split of %s, so the scores may be too high.",
            shared,
            main,
            aux,
        )


def by_content(settings: Settings) -> tuple[dict[str, Any], str | None]:
    """The settings without paths, and the hash of local vectors or a local encoder: files move and change."""
    key = "encoder" if settings.model == "transformer" else "vectors"
    path = Path(getattr(settings, key)).expanduser()
    files = [each for each in (path, *(path / name for name in _PRETRAINED_FILES)) if each.is_file()]
    if not files or getattr(settings, key) == NO_VECTORS:
        return asdict(settings), None
    digests = b"".join(_digest(each.resolve(), each.stat().st_mtime_ns) for each in files)
    return asdict(settings) | {key: path.name}, hashlib.sha256(digests).hexdigest()


@cache
def _digest(path: Path, changed: int) -> bytes:
    """Every cell of a grid asks, and vectors run to gigabytes."""
    return digest(path)


def fingerprint(task: str, main: Source, aux: Source | None, settings: Settings) -> str:
    """The same for two calls only if one may take over the other's work."""
    parts = [TRAINING_VERSION, task, main.hash, aux and aux.hash, *by_content(settings)]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]
