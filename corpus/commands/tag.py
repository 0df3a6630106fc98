"""`emphora tag`."""

from typing import Annotated

import typer

import corpus
from corpus.commands import intake
from corpus.commands.options import Db, Format, Output
from corpus.commands.render import print_rows, say


def tag(
    tagger: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL",
            help="A spaCy model, by name or folder; none for frequency and mention alone. "
            "Default: the one last used for each language, or else the one that is installed.",
        ),
    ] = None,
    jobs: intake.Jobs = None,
    output: Format = Output.TABLE,
    db: Db = None,
) -> None:
    """Add each word's part of speech, lemma, frequency and mention.

    They become the columns pos, pos_fine, lemma, frequency, mention and mention_number of the view `words`,
    and attributes in search. What is already tagged is skipped. This needs the extra [tags].
    """
    with corpus.open(db) as opened, intake.progress_bar("Tagging") as progress:
        tagged = opened.tag(tagger=tagger, jobs=jobs, progress=progress)
    if tagged.outcomes:
        print_rows(tagged.rows(), output)
    for note in tagged.notes:
        say(f"note: {note}")
    for error in tagged.errors:
        say(f"failed: {error}")
    if not tagged.ok:
        raise typer.Exit(1)
