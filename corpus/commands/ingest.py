"""`emphora ingest`."""

from pathlib import Path
from typing import Annotated

import typer

from corpus.commands import intake
from corpus.commands.options import Db, Format, Output, Scheduler
from corpus.commands.render import say


def ingest(
    context: typer.Context,
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", readable=False, help="Folders to search, or files.")
    ],
    jobs: intake.Jobs = None,
    scheduler: Scheduler = None,
    aligner: Annotated[
        str | None,
        typer.Option(
            metavar="emphora|pocketsphinx",
            autocompletion=lambda: ["emphora", "pocketsphinx"],
            help="Ours, or the stock decoder in a run of its own. Default: as the book was last ingested.",
        ),
    ] = None,
    lexicon: Annotated[
        str | None,
        typer.Option(
            metavar="FILE|none",
            help="Your own pronunciations: a word and its IPA or ARPAbet a line. Default: the last used.",
        ),
    ] = None,
    transcribe: intake.Transcribe = False,
    recogniser: intake.RecogniserName = None,
    model: intake.Model = None,
    title: intake.Title = None,
    author: intake.Author = None,
    reader: intake.Reader = None,
    genre: intake.Genre = None,
    language: intake.Language = None,
    license: intake.License = None,
    source: intake.Source = None,
    db: Db = None,
    output: Format = Output.TABLE,
) -> None:
    """Align recordings with their text, measure and label the words, and store them.

    A recording (audio or video, in any usual format) takes the text of the same name (TXT, LAB, HTML, EPUB,
    SRT, VTT), or else the one whole-book text in its folder. What is already stored is skipped.
    """
    from corpus.commands.opening import open_for_ingest

    whisper = intake.chosen_recogniser(context, transcribe, recogniser)
    with (
        open_for_ingest(db, paths, say) as opened,
        intake.progress_bar("Recognising and aligning" if whisper else "Aligning") as progress,
    ):
        report = opened.ingest(
            paths,
            jobs=jobs,
            scheduler=scheduler,
            aligner=aligner,
            lexicon=lexicon,
            recogniser=whisper,
            model=model,
            progress=progress,
            title=title,
            author=author,
            reader=reader,
            genre=genre,
            language=language,
            license=license,
            source=source,
        )
    intake.finish(report, output)
