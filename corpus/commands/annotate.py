"""The `annotate` command."""

from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

import corpus
from corpus.commands.corrections import Author
from corpus.commands.options import Db, Format, Output
from corpus.commands.render import print_rows, say
from corpus.records.rows import Rows

_CAUSES_SHOWN = 5


def annotate(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE...", help="CSV, TSV, XLSX, TextGrid or ELAN files, or folders of them."),
    ] = None,
    author: Author = None,
    tier: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Attach only this tier; may be repeated. Default: all but the text's."
        ),
    ] = None,
    unmatched: Annotated[
        bool,
        typer.Option("--unmatched", help="Print every row that matched nothing, in place of the summary."),
    ] = False,
    undo: Annotated[
        bool, typer.Option("--undo", help="Undo your last `annotate` that changed anything.")
    ] = False,
    drop: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Take your values out of this column; may be repeated."),
    ] = None,
    output: Format = Output.TABLE,
    db: Db = None,
) -> None:
    """Attach your own tables and tiers to the corpus, as columns.

    A table's key columns say what its rows are about: speaker; passage; passage and position; passage and
    a time (time, or start and end); or word. Every other column is attached under its own name. A tier's
    labels go to the words at their times.
    """
    if bool(paths) + undo + bool(drop) != 1:
        raise corpus.UsageError("give either files to attach, or --undo, or --drop COLUMN")
    with corpus.open(db) as opened:
        if not paths:
            rows = (
                opened.drop_annotations(drop, author=author)
                if drop
                else opened.undo_annotations(author=author)
            )
            print_rows(rows, output)
            return
        result = opened.annotate(paths, author=author, tier=tier)
    if unmatched or output != Output.TABLE or list(result.columns):
        print_rows(result.unmatched if unmatched else result.columns, output)
    for note in result.notes:
        say(note)
    if not unmatched and list(result.columns):
        _summarise(result.unmatched)
    for error in result.errors:
        say(f"error: {error}")
    if not result.ok:
        raise typer.Exit(1)


def _summarise(unmatched: Rows) -> None:
    """Say how many rows of each file matched nothing, with the first few causes."""
    is_cut = False
    for file, group in groupby(unmatched, lambda row: row[0]):
        rows = list(group)
        firsts: dict[str, str] = {}
        for _, where, key, cause in rows:
            firsts.setdefault(cause, f"  {where} ({key[:80]}): {cause}")
        say(f"{file}: {len({tuple(row[1:3]) for row in rows}):,} unmatched")
        say("\n".join(list(firsts.values())[:_CAUSES_SHOWN]))
        is_cut |= len(rows) > min(len(firsts), _CAUSES_SHOWN)
    if is_cut:
        say("To list them all, run the command again with --unmatched.")
