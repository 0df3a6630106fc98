"""The one experiment runner: resume, dispatch, store and report the trials of any kind of recipe."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, NamedTuple, Protocol

import corpus
from corpus.errors import EmphoraError
from corpus.experiments.trials import Trial
from corpus.records.cells import write_csv
from corpus.records.rows import Rows
from corpus.support.jobs.pool import Jobs, Result, Task, run_jobs


@dataclass(frozen=True)
class RunOptions:
    """Where and how an experiment runs. Without `store`, trials are kept only in the folder `out`."""

    out: Path
    db: str | Path | None
    store: bool
    jobs: Jobs
    device: str | None
    report: Callable[[str], None]


@dataclass(frozen=True)
class Results:
    """An experiment's table. `rows` holds numbers, and `readable` writes intervals and tests beside means."""

    rows: Rows
    readable: Rows
    failures: list[str] = field(default_factory=list)


class TrialKey(NamedTuple):
    """Identifies a trial within its experiment, as the corpus does: by its cell, in JSON, and its seed."""

    cell: str
    seed: int

    @classmethod
    def of(cls, cell: Mapping[str, str], seed: int) -> "TrialKey":
        return cls(json.dumps(cell), seed)


@dataclass(frozen=True)
class Workload(Generic[Task]):
    """Tasks for the workers. `run` is sent to each worker once, and turns a task into its trials."""

    run: Callable[[Task], Sequence[Trial]]
    tasks: Sequence[Task]
    workers: Jobs


class Plan(Protocol[Task]):
    """What the runner needs to know of one recipe. A task is a worker's unit of work: one trial or more."""

    name: str
    # Everything that decides the results. When it differs, the trials go into a new version of `name`.
    recipe: dict[str, Any]
    # Every trial, in the order of the table.
    keys: list[TrialKey]
    # Whether the tables need every trial, so that the first failure ends the run.
    needs_all: bool

    def at_hand(self, key: TrialKey) -> Trial | None:
        """Return the trial if it can be had without a worker, as when an earlier run left it in a file."""

    def describe(self, version: str | None) -> str:
        """Say how many trials the workers have in all. `version` is the stored experiment's NAME@VERSION."""

    def workload(self, waiting: Sequence[TrialKey]) -> Workload[Task]:
        """Prepare what the waiting trials need, and divide them into tasks."""

    def progress(self, task: Task, trials: Sequence[Trial]) -> str:
        """Return the line that reports a finished task."""

    def results(self, trials: Sequence[Trial]) -> Results:
        """Write the tables and figures into the experiment's folder, and return the table."""


def run_plan(plan: Plan[Any], options: RunOptions) -> Results:
    """Run the trials that are not yet done. Each is stored as it ends, so a stopped run can be resumed."""
    options.out.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        db = stack.enter_context(corpus.open(options.db)) if options.store else None
        stored = db.experiment(plan.name, plan.recipe) if db else None
        done = {TrialKey.of(trial.cell, trial.seed): trial for trial in (stored.trials() if stored else ())}

        def finish(trial: Trial) -> None:
            done[TrialKey.of(trial.cell, trial.seed)] = trial
            if stored:
                stored.add(trial)

        for key in plan.keys:
            if key not in done and (found := plan.at_hand(key)):
                finish(found)
        waiting = [key for key in plan.keys if key not in done]
        total = plan.describe(str(stored) if stored else None)
        options.report(f"{len(waiting)} of {total} to run, in {options.out}.")

        work, failures = plan.workload(waiting), []
        ended = stack.enter_context(closing(run_jobs(work.run, work.tasks, work.workers)))
        for number, (task, trials) in enumerate(ended, 1):
            if not isinstance(trials, EmphoraError):
                for trial in trials:
                    finish(trial)
                line = plan.progress(task, trials)
            elif plan.needs_all:
                raise trials
            else:
                failures.append(line := f"{task}: {trials}")
            options.report(f"[{number}/{len(work.tasks)}] {line}")
    results = plan.results([done[key] for key in plan.keys if key in done])
    return Results(results.rows, results.readable, failures)


def run_stage(
    job: Callable[[Task], Result], tasks: Sequence[Task], jobs: Jobs
) -> Iterator[tuple[Task, Result]]:
    """Run work that the trials depend on, such as fitting their models. The first failure ends the run."""
    with closing(run_jobs(job, tasks, jobs)) as ended:
        for task, result in ended:
            if isinstance(result, EmphoraError):
                raise result
            yield task, result


def write_table(rows: Rows, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(rows, file)
