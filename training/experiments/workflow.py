"""Run a recipe of any kind: make its plan, and hand that to the runner."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from corpus.errors import UsageError
from corpus.support.extras import require
from corpus.support.validation import checked

if TYPE_CHECKING:
    from corpus.support.jobs.choice import Scheduler
    from training.experiments.runner import Results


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
) -> "Results":
    """Run a recipe's remaining trials. `recipe` is a TOML file, or the name of a recipe that ships."""
    from corpus.support.jobs.choice import open_workers
    from training.experiments.recipes import read_recipe
    from training.experiments.runner import Plan, RunOptions, run_plan
    from training.experiments.segmentation.recipe import parse_recipe
    from training.experiments.tagging.recipe import parse_grid

    content, path = read_recipe(recipe)
    folder = Path("experiments", content["name"]) if out is None else Path(out).expanduser()
    checked({"split": split}, {"split": Literal["dev", "test"]})
    require("train")
    # A recipe is checked before its plan is imported, because that imports torch.
    open_plan: Callable[[RunOptions], AbstractContextManager[Plan[Any]]]
    if content["task"] == "boundaries":
        if seeds or split != "test" or not store:
            raise UsageError("a segmentation recipe takes none of --seeds, --split, --no-store")
        genres = parse_recipe(content, path)
        from training.experiments.segmentation.plan import open_segmentation_plan

        open_plan, folder = partial(open_segmentation_plan, genres), folder.resolve()
    else:
        grid = parse_grid(content, path, seeds)
        from training.experiments.tagging.plan import open_tagging_plan

        open_plan = partial(open_tagging_plan, grid, split)
    with open_workers(jobs, scheduler, "train") as workers:
        options = RunOptions(folder, db, store, workers, device, report)
        with open_plan(options) as plan:
            return run_plan(plan, options)
