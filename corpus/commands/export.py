"""`emphora export`."""

from pathlib import Path
from typing import Annotated

import typer

import corpus
from corpus.commands.intake import progress_bar
from corpus.commands.options import Db, Run, group
from corpus.commands.render import say

app = group("Write the corpus as one flat table, or as TextGrids.")

_MOST_NAMED = 20


@app.command()
def textgrid(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Files that it holds are never changed.")],
    run: Run = None,
    db: Db = None,
) -> None:
    """Write a TextGrid for each passage, under the names and folders of your own files.

    A WAV file goes beside it where Praat cannot read the recording, or would play it at other times.
    """
    with corpus.open(db) as opened, progress_bar("Exporting") as progress:
        exported = opened.export_textgrids(folder, run=run, progress=progress)
    for messages in (exported.notes, [f"failed: {error}" for error in exported.errors]):
        for message in messages[:_MOST_NAMED]:
            say(message)
        if len(messages) > _MOST_NAMED:
            say(f"... and {len(messages) - _MOST_NAMED:,} more.")
    failed = f"; {len(exported.errors):,} failed" if exported.errors else ""
    say(f"Exported {len(exported.textgrids):,} TextGrid(s) to {folder}{failed}.")
    if exported.wavs:
        say(f"{len(exported.wavs):,} have a WAV file beside them. Open that in Praat, and not the recording.")
    if not exported.ok:
        raise typer.Exit(1)
