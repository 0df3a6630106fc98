"""Run a grid's trials side by side. Each leaves its result in a folder, so a stopped grid goes on."""

import fcntl
import json
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import corpus
from corpus.errors import EmphoraError
from corpus.experiments.trials import NO_AUX, Trial
from corpus.support.atomic import whole_file
from corpus.support.jobs.pool import Jobs, run_jobs
from training.data.shipping import shipped
from training.data.sources import Source, check_split, is_folder, open_source, run_parameters
from training.experiments.grid import Grid
from training.experiments.workers import begin_trial, choose_workers
from training.tagger.held_out import separate
from training.tagger.scores import LOOKUP
from training.tagger.settings import Settings
from training.tagger.workflow import (
    TRAINING_VERSION,
    by_content,
    check_sources,
    fingerprint,
    lookup,
    train_from,
)


@dataclass(frozen=True)
class Job:
    cell: dict[str, str]
    task: str
    settings: Settings
    datasets: list[str]
    fingerprint: str
    folder: Path
    keep_model: bool

    @property
    def result(self) -> Path:
        return self.folder / "result.json"

    def __str__(self) -> str:
        return f"{' '.join(self.cell.values())} seed {self.settings.seed}"


@dataclass(frozen=True)
class GridOutcome:
    """The trials in the grid's order, and what went wrong with the others."""

    trials: list[Trial]
    failures: list[str]


def run_grid(
    grid: Grid,
    out: Path,
    db: str | Path | None = None,
    *,
    split: str = "test",
    store: bool = True,
    jobs: Jobs = None,
    device: str | None = None,
    report: Callable[[str], None] = lambda _: None,
) -> GridOutcome:
    with ExitStack() as stack:
        references = dict.fromkeys([*grid.datasets.values(), *grid.aux.values()])
        sources = {reference: stack.enter_context(open_source(reference, db)) for reference in references}
        _check_labels(grid, sources, report)
        planned = list(_plan(grid, sources, out.resolve(), split))
        scored = {label: _scored(grid, sources, name, split, report) for label, name in grid.datasets.items()}
        out.mkdir(parents=True, exist_ok=True)
        stored = (
            stack.enter_context(corpus.open(db)).experiment(grid.name, _recipe(grid, sources, split))
            if store
            else None
        )
        done = {(json.dumps(trial.cell), trial.seed): trial for trial in (stored.trials() if stored else ())}

        def finish(trial: Trial) -> None:
            done[json.dumps(trial.cell), trial.seed] = trial
            if stored:
                stored.add(trial)

        order, waiting = [], []
        for label in grid.datasets:
            cell = {"data": label, "model": LOOKUP, "aux": NO_AUX}
            settings = next(iter(grid.models.values())).settings
            finish(Trial(cell, 1, lookup(scored[label], grid.task, split, settings)))
            order.append((json.dumps(cell), 1))
            for job in (job for job in planned if job.cell["data"] == label):
                order.append((json.dumps(job.cell), job.settings.seed))
                if order[-1] not in done and job.result.exists():
                    finish(_read_trial(job, split))
                elif order[-1] not in done:
                    waiting.append(job)
        report(f"{len(waiting)} of {len(planned)} trials to run, in {out}.")

        # Seed by seed, so that a grid that is stopped has as many of each cell.
        waiting.sort(key=lambda job: job.settings.seed)
        workers = choose_workers([job.settings for job in waiting], device, jobs)
        for job in waiting:
            job.folder.mkdir(parents=True, exist_ok=True)
        if not isinstance(workers, int | None):
            waiting, db = _on_exports(waiting, db, out.resolve()), None
        failures = []
        with closing(
            run_jobs(partial(run_trial, split=split, db=db, device=device), waiting, workers)
        ) as ended:
            for number, (job, trial) in enumerate(ended, 1):
                if isinstance(trial, EmphoraError):
                    failures.append(f"{job}: {trial}")
                    report(f"[{number}/{len(waiting)}] {failures[-1]}")
                    continue
                finish(trial)
                best = max(row["W.Acc"] for row in trial.curve)
                report(f"[{number}/{len(waiting)}] {job}: dev W.Acc {best:.2f}, {len(trial.curve)} epochs")
    return GridOutcome([done[key] for key in order if key in done], failures)


def _check_labels(grid: Grid, sources: dict[str, Source], report: Callable[[str], None]) -> None:
    """Refuse a dataset whose emphasis labels were made by another method than the recipe names."""
    for label, wanted in grid.labels.items():
        source = sources[(grid.aux | grid.datasets)[label]]
        methods = {each["method"] for each in run_parameters(source, "label")}
        if others := sorted(methods - {wanted}):
            raise EmphoraError(
                f"{source} has labels by the method {others[0]}, and the recipe {grid.name} needs {wanted}\n"
                f"Make a version with those: emphora dataset create {str(source).partition('@')[0]} "
                f"--run {wanted}"
            )
        if not methods:
            report(f"{source} was made from files, so its labels may not be by the method {wanted}.")


def _scored(
    grid: Grid, sources: dict[str, Source], reference: str, split: str, report: Callable[[str], None]
) -> Source:
    """Return a dataset as every one of its trials is scored on it, and report what they leave out."""
    data = separate(sources[reference], None)
    notes = [*data.notes, data.main.account(split)]
    for name in grid.aux.values():
        notes += separate(sources[reference], sources[name]).notes
    for note in dict.fromkeys(filter(None, notes)):
        report(note)
    return data.main


def _on_exports(jobs: list[Job], db: str | Path | None, out: Path) -> list[Job]:
    exports = {}
    for name in {name for job in jobs for name in job.datasets if not is_folder(name)}:
        with corpus.open(db) as opened:
            exports[name] = shipped(opened.dataset(name), out)
    return [replace(job, datasets=[str(exports.get(name, name)) for name in job.datasets]) for job in jobs]


def run_trial(job: Job, split: str, db: str | Path | None, device: str | None) -> Trial:
    """Two labels may stand for the same trial, and two commands may run the same recipe."""
    device = begin_trial(job.folder, device)
    with (job.folder / ".lock").open("w") as lock:
        with suppress(OSError):  # some clusters' file systems have no locks
            fcntl.flock(lock, fcntl.LOCK_EX)
        if not job.result.exists():
            _train(job, db, device)
    # Read here: on a network file system, the command may not see a new file for a minute.
    return _read_trial(job, split)


def _train(job: Job, db: str | Path | None, device: str) -> None:
    checkpoint = job.folder / "checkpoint"
    with ExitStack() as stack:
        main, *others = (stack.enter_context(open_source(reference, db)) for reference in job.datasets)
        aux = next(iter(others), None)
        if fingerprint(job.task, main, aux, job.settings) != job.fingerprint:
            raise EmphoraError(
                "its vectors, encoder or datasets have changed since the experiment began, "
                "or the worker does not see the same files as the command"
            )
        data = separate(main, aux)
        model = train_from(job.task, data, job.settings, checkpoint, device)
        test = model.score(data.main, "test")
        result = {"dev": model.about["dev"], "test": test, "curve": model.about["curve"]}
    if job.keep_model:
        shutil.rmtree(job.folder / "model", ignore_errors=True)
        model.save(job.folder / "model")
    with whole_file(job.result) as draft:
        draft.write_text(json.dumps(result), encoding="utf-8")
    checkpoint.unlink()


def _plan(grid: Grid, sources: dict[str, Source], out: Path, split: str) -> Iterator[Job]:
    # A dataset may get a new version while the grid runs.
    pinned = {name: str(Path(name).resolve() if is_folder(name) else each) for name, each in sources.items()}
    for data, reference in grid.datasets.items():
        main = sources[reference]
        for each in {"dev", split}:
            check_split(main, each)
        for model, variant in grid.models.items():
            for aux in (NO_AUX, *grid.aux):
                names = [reference] if aux == NO_AUX else [reference, grid.aux[aux]]
                other = None if aux == NO_AUX else sources[grid.aux[aux]]
                check_sources(grid.task, main, other)
                cell = {"data": data, "model": model, "aux": aux}
                label = re.sub(r"\W+", "-", f"{main} {variant.settings.model} {other or NO_AUX}")[:150]
                label += f"-{fingerprint(grid.task, main, other, variant.settings)}"
                for seed in range(1, variant.seeds + 1):
                    keep = grid.keep_models == "all" or (grid.keep_models == "first" and seed == 1)
                    folder = out / "trials" / label / f"seed-{seed}"
                    settings = replace(variant.settings, seed=seed)
                    mark = fingerprint(grid.task, main, other, settings)
                    yield Job(cell, grid.task, settings, [pinned[name] for name in names], mark, folder, keep)


def _recipe(grid: Grid, sources: dict[str, Source], split: str) -> dict[str, Any]:
    """All that decides a trial's result. More seeds are the same experiment."""

    def frozen(table: dict[str, str]) -> dict[str, Any]:
        return {
            label: {"name": str(sources[name]), "hash": sources[name].hash} for label, name in table.items()
        }

    models = {}
    for label, variant in grid.models.items():
        settings, pretrained = by_content(variant.settings)
        models[label] = settings | {"seed": None} | ({"pretrained_hash": pretrained} if pretrained else {})
    about = {"task": grid.task, "split": split, "training_version": TRAINING_VERSION}
    return about | {"datasets": frozen(grid.datasets), "aux": frozen(grid.aux), "models": models}


def _read_trial(job: Job, split: str) -> Trial:
    try:
        result, model = json.loads(job.result.read_bytes()), job.folder / "model"
        return Trial(
            job.cell,
            job.settings.seed,
            result[split],
            result["curve"],
            str(model) if model.exists() else None,
        )
    except (ValueError, LookupError):
        raise EmphoraError(f"{job.result} is damaged; delete it to run that trial again") from None
