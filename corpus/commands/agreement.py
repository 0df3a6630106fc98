"""`emphora agreement`."""

from typing import Annotated

import typer

import corpus
from corpus.commands.options import Db, Format, Output
from corpus.commands.render import print_rows, say


def agreement(
    column: Annotated[str, typer.Argument(help="A column that `emphora annotate` attached.")],
    disagreements: Annotated[
        bool, typer.Option("--disagreements", help="List each author's value wherever they differ.")
    ] = False,
    output: Format = Output.TABLE,
    db: Db = None,
) -> None:
    """Give Cohen's and Fleiss' kappa among a column's authors, and each label run's agreement with them."""
    with corpus.open(db) as opened:
        found = opened.agreement(column)
    print_rows(found.disagreements() if disagreements else found.rows(), output)
    if not found.among_authors:
        say(f"No two authors have rated the same thing. Attach each person's {column} with --author NAME.")
    elif not disagreements and found.disputed:
        say(f"The authors differ on {len(found.disputed):,} item(s), which --disagreements lists.")
    if not (found.by_run or disagreements):
        say(
            f"No label run is compared, since {column} does not say of labelled words whether they stand out."
        )
