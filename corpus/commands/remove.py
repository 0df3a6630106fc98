"""`emphora remove`."""

from typing import Annotated

import typer

import corpus
from corpus.commands.options import Db, Format, Output
from corpus.commands.render import print_rows, say


def remove(
    book: Annotated[str, typer.Argument(help="The book's exact title.")],
    passage: Annotated[str | None, typer.Option(metavar="NAME", help="Only this passage of it.")] = None,
    reader: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Where books share a title; '' is the one with no reader."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Even if it has corrections.")] = False,
    output: Format = Output.TABLE,
    db: Db = None,
) -> None:
    """Take a book or a passage out of the corpus. Its files are not touched.

    What a dataset was made from cannot be removed.
    """
    with corpus.open(db) as opened:
        removed = opened.remove(book, passage=passage, reader=reader, force=force)
    print_rows(removed, output)
    say(f"Removed {len(list(removed))} passage(s).")
