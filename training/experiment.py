"""Run a grid's trials side by side. Each leaves its result in a folder, so a stopped grid goes on."""

import fcntl
import json
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch

import corpus
from corpus.errors import EmphoraError
from corpus.intake.pool import run_jobs
from corpus.trials import NO_AUX, Trial
from training.data import Source, check_split, is_folder, open_source
from training.grid import Grid
from training.scores import LOOKUP
from training.settings import Settings
from training.workers import choose_devices, count_workers, own_device
from training.workflow import (
    TRAINING_VERSION,
    by_content,
    check_sources,
    fingerprint,
    lookup,
    train_from,
    warn_of_overlap,
)


@dataclass(frozen=True)
class Job:
    cell: dict[str, str]
    task: str
    settings: Settings
    datasets: list[str]
    db: str | Path | None
    folder: Path
    keep_model: bool
    devices: tuple[str, ...] = ("cpu",)

    @property
    def result(self) -> Path:
        return self.folder / "result.json"

    def __str__(self) -> str:
        return f"{' '.join(self.cell.values())} seed {self.settings.seed}"


@dataclass(frozen=True)
class Outcome:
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
    jobs: int | None = None,
    device: str | None = None,
    report: Callable[[str], None] = lambda _: None,
) -> Outcome:
    devices = choose_devices(device)
    with ExitStack() as stack:
        references = dict.fromkeys([*grid.datasets.values(), *grid.aux.values()])
        sources = {reference: stack.enter_context(open_source(reference, db)) for reference in references}
        planned = list(_plan(grid, sources, out.resolve(), db, split))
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
        for label, reference in grid.datasets.items():
            cell = {"data": label, "model": LOOKUP, "aux": NO_AUX}
            settings = next(iter(grid.models.values())).settings
            finish(Trial(cell, 1, lookup(sources[reference], grid.task, split, settings)))
            order.append((json.dumps(cell), 1))
            for job in (job for job in planned if job.cell["data"] == label):
                order.append((json.dumps(job.cell), job.settings.seed))
                if order[-1] not in done and job.result.exists():
                    finish(_read_trial(job, split))
                elif order[-1] not in done:
                    waiting.append(replace(job, devices=devices))
        report(f"{len(waiting)} of {len(planned)} trials to run, in {out}.")

        # Seed by seed, so that a grid that is stopped has as many of each cell.
        waiting.sort(key=lambda job: job.settings.seed)
        workers = count_workers([job.settings for job in waiting], devices, jobs)
        failures = []
        with closing(run_jobs(run_trial, waiting, workers)) as ended:
            for number, (job, error) in enumerate(ended, 1):
                if error:
                    failures.append(f"{job}: {error}")
                    report(f"[{number}/{len(waiting)}] {failures[-1]}")
                    continue
                finish(trial := _read_trial(job, split))
                best = max(row["W.Acc"] for row in trial.curve)
                report(f"[{number}/{len(waiting)}] {job}: dev W.Acc {best:.2f}, {len(trial.curve)} epochs")
    return Outcome([done[key] for key in order if key in done], failures)


def run_trial(job: Job) -> None:
    """Two labels may stand for the same trial, and two commands may run the same recipe."""
    job.folder.mkdir(parents=True, exist_ok=True)
    with (job.folder / ".lock").open("w") as lock:
        with suppress(OSError):  # some clusters' file systems have no locks
            fcntl.flock(lock, fcntl.LOCK_EX)
        if not job.result.exists():
            _train(job)


def _train(job: Job) -> None:
    torch.set_num_threads(1)  # so that no result depends on the number of workers
    device = own_device(job.devices)
    checkpoint = job.folder / "checkpoint"
    with ExitStack() as stack:
        main, *aux = (stack.enter_context(open_source(reference, job.db)) for reference in job.datasets)
        model = train_from(job.task, main, next(iter(aux), None), job.settings, checkpoint, device)
        result = {"dev": model.about["dev"], "test": model.score(main, "test"), "curve": model.about["curve"]}
    if job.keep_model:
        shutil.rmtree(job.folder / "model", ignore_errors=True)
        model.save(job.folder / "model")
    draft = job.result.with_suffix(".part")
    draft.write_text(json.dumps(result), encoding="utf-8")
    draft.replace(job.result)
    checkpoint.unlink()


def _plan(
    grid: Grid, sources: dict[str, Source], out: Path, db: str | Path | None, split: str
) -> Iterator[Job]:
    # A dataset may get a new version while the grid runs.
    pinned = {name: name if is_folder(name) else str(source) for name, source in sources.items()}
    for data, reference in grid.datasets.items():
        main = sources[reference]
        for each in {"dev", split}:
            check_split(main, each)
        for name in grid.aux.values():
            warn_of_overlap(main, sources[name])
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
                    yield Job(cell, grid.task, settings, [pinned[name] for name in names], db, folder, keep)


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
