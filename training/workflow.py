"""Train a model from a dataset's name to a saved folder, and score one."""

import hashlib
import json
from contextlib import ExitStack
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from corpus.errors import EmphoraError, UsageError
from corpus.intake.files import digest
from corpus.rows import Rows
from training.batches import sentences
from training.data import Source, check_split, open_source
from training.fit import Report, fit
from training.folders import check_free
from training.model import Model
from training.scores import score_lookup
from training.settings import Settings

TASKS = ("emphasis", "compression")
# Raise it when the same data and settings would give another model: checkpoints and trials then start afresh.
TRAINING_VERSION = 1
LOOKUP = "lookup"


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
        place = out.resolve()
        checkpoint = place.with_name(f"{place.name}.{fingerprint(task, main, other, settings)}.checkpoint")
        model = train_from(task, main, other, settings, checkpoint, device, report)
    model.save(out, overwrite)
    checkpoint.unlink()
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
    model = fit(main, settings, aux, checkpoint, report, task=task, device=device)
    model.about |= {
        "language": next(main.examples("train")).get("language"),
        "versions": {name: version(name) for name in ("emphora", "torch")},
        "dev": model.score(main, "dev"),
        "dev_lookup": lookup(main, task, "dev", settings),
    }
    return model


def evaluate(model: Model, dataset: str | Path, split: str, db: str | Path | None = None) -> Rows:
    """The model's scores on a split, and those of a per-word majority lookup made from its train split."""
    with open_source(dataset, db) as source:
        check_sources(model.task, source, None)
        check_split(source, split)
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


def fingerprint(task: str, main: Source, aux: Source | None, settings: Settings) -> str:
    """The same for two calls only if one may take over the other's work."""
    vectors = Path(settings.vectors).expanduser()
    content = digest(vectors).hex() if vectors.is_file() else None
    parts = [TRAINING_VERSION, task, main.hash, aux and aux.hash, asdict(settings), content]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]
