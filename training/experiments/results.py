"""Run any recipe, and leave its tables and plots in a folder."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import corpus
from corpus.errors import UsageError
from corpus.records.cells import write_csv
from corpus.records.rows import Rows
from corpus.support.extras import require

if TYPE_CHECKING:
    from corpus.support.jobs.choice import Scheduler


@dataclass(frozen=True)
class Results:
    """`rows` holds numbers; in `readable`, intervals and tests are written beside the means."""

    rows: Rows
    readable: Rows
    failures: list[str] = field(default_factory=list)


def run_experiment(
    recipe: str | Path,
    out: str | Path | None = None,
    *,
    db: str | Path | None = None,
    seeds: int | None = None,
    split: str = "test",
    store: bool = True,
    jobs: int | None = None,
    scheduler: "Scheduler" = None,
    device: str | None = None,
    report: Callable[[str], None] = lambda _: None,
) -> Results:
    """Run what is left of a recipe's trials: a TOML file, or the name of one that ships."""
    from corpus.experiments.trials import summarise
    from corpus.support.jobs.choice import open_workers
    from training.experiments.grid import parse_grid, read_recipe

    content, path = read_recipe(recipe)
    folder = Path("experiments", content["name"]) if out is None else Path(out).expanduser()
    if split not in ("dev", "test"):
        raise UsageError(f"an experiment reports dev or test, not {split!r}")
    require("train")
    if content.get("task") == "boundaries":
        from training.experiments.segmentation.trials import run

        if seeds or split != "test" or not store:
            raise UsageError("a segmentation recipe takes none of --seeds, --split, --no-store")
        with open_workers(jobs, scheduler, "train") as workers, corpus.open(db) as opened:
            rows = run(content, path, opened, folder, report, workers, device)
        return Results(rows, rows)
    grid = parse_grid(content, path, seeds)
    from training.experiments.plots import plot_curves
    from training.experiments.tagging import run_grid

    with open_workers(jobs, scheduler, "train") as workers:
        outcome = run_grid(
            grid, folder, db, split=split, store=store, jobs=workers, device=device, report=report
        )
    rows = summarise(outcome.trials)
    if any(trial.curve for trial in outcome.trials):
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / f"{split}.csv").open("w", encoding="utf-8", newline="") as file:
            write_csv(rows, file)
        plot_curves(outcome.trials, folder / "curves.png")
        report(f"Scores on {split}: means, 95% intervals, and Welch's test against no auxiliary task.")
        report(f"Wrote {folder / f'{split}.csv'} and {folder / 'curves.png'}.")
    return Results(rows, summarise(outcome.trials, readable=True), outcome.failures)
