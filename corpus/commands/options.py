"""Options that many commands share."""

from enum import StrEnum
from typing import Annotated

import typer


class Output(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def _given_here_or_earlier(context: typer.Context, value: str | None) -> str | None:
    """Let `--db` stand before the subcommand as well as after it."""
    if value is None and context.parent is not None:
        return context.parent.params.get("db")
    return value


Db = Annotated[
    str | None,
    typer.Option(
        "--db",
        metavar="FOLDER|URL",
        callback=_given_here_or_earlier,
        help="The corpus: a folder or a postgresql:// URL. Default: EMPHORA_DB, or your data folder.",
    ),
]
Run = Annotated[
    str | None, typer.Option("--run", metavar="NAME", help="Show this run instead of the current ones.")
]
Yes = Annotated[bool, typer.Option("--yes", help="Go ahead without asking.")]
Scheduler = Annotated[
    str | None,
    typer.Option(
        "--scheduler",
        metavar="ADDRESS",
        help="Send the work to a Dask cluster, at tcp://HOST:8786 say. --jobs then limits the tasks at once.",
    ),
]
Format = Annotated[Output, typer.Option("--format", case_sensitive=False, help="How to print the rows.")]


def group(help: str) -> typer.Typer:
    """A group of commands. Its help is plain text: brackets in it are search patterns, not markup."""
    app = typer.Typer(
        help=help,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    @app.callback()
    def accept_db(db: Db = None) -> None:
        pass

    return app
