"""Turn a grid into the plan that the runner follows."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import corpus
from corpus.errors import EmphoraError
from corpus.experiments.trials import NO_AUX, Trial, summarise
from training.data.shipping import shipped
from training.data.sources import Source, check_split, is_folder, open_source, run_parameters
from training.experiments.runner import Results, RunOptions, TrialKey, Workload, write_table
from training.experiments.tagging.figures import plot_curves
from training.experiments.tagging.recipe import Grid
from training.experiments.tagging.trials import TrialJob, read_trial, run_trial
from training.experiments.workers import choose_workers
from training.tagger.held_out import separate
from training.tagger.scores import LOOKUP
from training.tagger.workflow import (
    TRAINING_VERSION,
    by_content,
    check_sources,
    fingerprint,
    lookup,
)


@contextmanager
def open_tagging_plan(grid: Grid, split: str, options: RunOptions) -> Iterator["TaggingPlan"]:
    """Open the grid's datasets, and yield the plan that scores its models on `split`."""
    with ExitStack() as stack:
        references = dict.fromkeys([*grid.datasets.values(), *grid.aux.values()])
        sources = {name: stack.enter_context(open_source(name, options.db)) for name in references}
        yield TaggingPlan(grid, sources, split, options)


class TaggingPlan:
    """A task for each model, auxiliary task and seed. Each dataset also has a per-word lookup as baseline."""

    needs_all = False

    def __init__(self, grid: Grid, sources: dict[str, Source], split: str, options: RunOptions) -> None:
        self.grid, self.split, self.options = grid, split, options
        _check_labels(grid, sources, options.report)
        jobs = _jobs(grid, sources, options.out.resolve(), split)
        self.jobs = {TrialKey.of(job.cell, job.settings.seed): job for job in jobs}
        self.name, self.recipe = grid.name, _recipe(grid, sources, split)
        self.keys: list[TrialKey] = []
        self.lookups: dict[TrialKey, Source] = {}
        for label, reference in grid.datasets.items():
            baseline = TrialKey.of({"data": label, "model": LOOKUP, "aux": NO_AUX}, 1)
            self.lookups[baseline] = _scored(grid, sources, reference, split, options.report)
            self.keys += [baseline, *(key for key, job in self.jobs.items() if job.cell["data"] == label)]

    def at_hand(self, key: TrialKey) -> Trial | None:
        if key in self.lookups:
            settings = next(iter(self.grid.models.values())).settings
            scores = lookup(self.lookups[key], self.grid.task, self.split, settings)
            return Trial(json.loads(key.cell), key.seed, scores)
        job = self.jobs[key]
        return read_trial(job, self.split) if job.result.exists() else None

    def describe(self, version: str | None) -> str:
        return f"{len(self.jobs)} trials"

    def workload(self, waiting: Sequence[TrialKey]) -> Workload[TrialJob]:
        # Seed by seed, so that a grid that is stopped has as many trials of each cell.
        jobs = [self.jobs[key] for key in sorted(waiting, key=lambda key: key.seed)]
        db, device = self.options.db, self.options.device
        workers = choose_workers([job.settings for job in jobs], device, self.options.jobs)
        for job in jobs:
            job.folder.mkdir(parents=True, exist_ok=True)
        if not isinstance(workers, int | None):
            jobs, db = _on_exports(jobs, db, self.options.out.resolve()), None
        return Workload(partial(run_trial, split=self.split, db=db, device=device), jobs, workers)

    def progress(self, task: TrialJob, trials: Sequence[Trial]) -> str:
        curve = trials[0].curve
        return f"{task}: dev W.Acc {max(row['W.Acc'] for row in curve):.2f}, {len(curve)} epochs"

    def results(self, trials: Sequence[Trial]) -> Results:
        rows, report = summarise(trials), self.options.report
        if any(trial.curve for trial in trials):
            table, curves = self.options.out / f"{self.split}.csv", self.options.out / "curves.png"
            write_table(rows, table)
            plot_curves(trials, curves)
            report(
                f"Scores on {self.split}: means, 95% intervals, and Welch's test against no auxiliary task."
            )
            report(f"Wrote {table} and {curves}.")
        return Results(rows, summarise(trials, readable=True))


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


def _on_exports(jobs: list[TrialJob], db: str | Path | None, out: Path) -> list[TrialJob]:
    """Point the jobs at exports of their datasets, because a cluster's workers cannot reach the corpus."""
    exports = {}
    for name in {name for job in jobs for name in job.datasets if not is_folder(name)}:
        with corpus.open(db) as opened:
            exports[name] = shipped(opened.dataset(name), out)
    return [replace(job, datasets=[str(exports.get(name, name)) for name in job.datasets]) for job in jobs]


def _jobs(grid: Grid, sources: dict[str, Source], out: Path, split: str) -> Iterator[TrialJob]:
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
                shared = replace(variant.settings, shuffle_aux=aux in grid.controls)
                label += f"-{fingerprint(grid.task, main, other, shared)}"
                for seed in range(1, variant.seeds + 1):
                    keep = grid.keep_models == "all" or (grid.keep_models == "first" and seed == 1)
                    folder = out / "trials" / label / f"seed-{seed}"
                    settings = replace(shared, seed=seed)
                    mark = fingerprint(grid.task, main, other, settings)
                    yield TrialJob(
                        cell, grid.task, settings, [pinned[name] for name in names], mark, folder, keep
                    )


def _recipe(grid: Grid, sources: dict[str, Source], split: str) -> dict[str, Any]:
    """Return everything that decides a trial's result. The number of seeds is left out, so it can grow."""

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
