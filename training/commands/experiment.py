"""`emphora experiment`."""

from pathlib import Path
from typing import Annotated

import typer

import training
from corpus.commands.options import Db, Format, Output, Scheduler
from corpus.commands.render import print_rows, say
from corpus.errors import EmphoraError
from training.commands.options import Device


def experiment(
    recipe: Annotated[str, typer.Argument(help="A TOML file, or the name of a recipe that ships.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="For models, checkpoints and plots. Default: experiments/NAME."),
    ] = None,
    seeds: Annotated[int | None, typer.Option(min=1, help="Run so many seeds, and not the recipe's.")] = None,
    split: Annotated[
        str,
        typer.Option(
            metavar="dev|test",
            autocompletion=lambda: ["dev", "test"],
            help="The split to report. Choose on dev.",
        ),
    ] = "test",
    jobs: Annotated[
        int | None, typer.Option("--jobs", "-j", help="Trials at once. Default: one a core.")
    ] = None,
    scheduler: Scheduler = None,
    store: Annotated[
        bool, typer.Option(help="--no-store leaves trials in the folder, on a machine with no database.")
    ] = True,
    device: Device = None,
    db: Db = None,
    output: Format = Output.TABLE,
) -> None:
    """Run a grid of models, auxiliary tasks and seeds, and print its table. Run it again to go on."""
    results = training.run_experiment(
        recipe,
        out,
        db=db,
        seeds=seeds,
        split=split.lower(),
        store=store,
        jobs=jobs,
        scheduler=scheduler,
        device=device,
        report=say,
    )
    print_rows(results.readable if output == Output.TABLE else results.rows, output)
    if results.failures:
        raise EmphoraError(f"{len(results.failures)} trial(s) failed, such as {results.failures[0]}")
