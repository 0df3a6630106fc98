"""`contours` and `vowels`."""

from pathlib import Path
from typing import Annotated

import typer

import corpus
from corpus.commands import intake
from corpus.commands.options import Db, Format, Output, Run
from corpus.commands.render import print_rows, say
from corpus.commands.search import Books, Genres, Passages, Speakers, note_unknown_filters
from corpus.records.rows import Rows

Pattern = Annotated[str, typer.Argument(help="A search pattern, such as '[emphatic]'.")]
Plot = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Draw the means to a .pdf, .svg or .png file.")
]
By = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN", help="Plot a group for each value; may be repeated.")
]

# A table on the terminal has room for no more.
_OF_POINTS = "hit_id passage speaker word point time_s pitch_hz pitch_st voiced energy_db".split()
_OF_VOWELS = "hit_id passage speaker word ipa stress start_s duration_s f1_hz f2_hz f3_hz".split()


def contours(
    pattern: Pattern,
    points: Annotated[int, typer.Option(min=1, help="The number of points in each hit.")] = 20,
    per_word: Annotated[
        bool, typer.Option("--per-word", help="Give each word of a hit that many points.")
    ] = False,
    plot: Plot = None,
    by: By = None,
    book: Books = None,
    passage: Passages = None,
    speaker: Speakers = None,
    genre: Genres = None,
    run: Run = None,
    jobs: intake.Jobs = None,
    output: Format = Output.TABLE,
    db: Db = None,
) -> None:
    """Give each hit's pitch and energy at points that divide it evenly, a row for each point.

    As CSV or JSON, a row also has all the columns of the word in which the point falls.
    """
    _check(plot, by)
    with corpus.open(db) as opened, intake.progress_bar("Tracking", resumes=False) as progress:
        found = opened.search(pattern, book=book, passage=passage, speaker=speaker, genre=genre, run=run)
        note_unknown_filters(found)
        sampled = opened.contours(found, points=points, per_word=per_word, jobs=jobs, progress=progress)
    if sampled.without_audio:
        say(f"{sampled.without_audio:,} hits are left out, since their passages have no audio.")
    if plot:
        sampled.plot(plot, by or ())
    _print(sampled.rows(), _OF_POINTS, plot, output)


def vowels(
    pattern: Pattern = "[]",
    stress: Annotated[
        int | None, typer.Option(min=0, max=2, help="Only vowels of this lexical stress; 1 is primary.")
    ] = None,
    plot: Plot = None,
    by: By = None,
    book: Books = None,
    passage: Passages = None,
    speaker: Speakers = None,
    genre: Genres = None,
    run: Run = None,
    output: Format = Output.TABLE,
    db: Db = None,
) -> None:
    """Give the vowels of each hit with their formants, a row for each vowel.

    As CSV or JSON, a row has all the columns of its phone and its word. Run `measure --formants` first.
    """
    _check(plot, by)
    with corpus.open(db) as opened:
        found = opened.search(pattern, book=book, passage=passage, speaker=speaker, genre=genre, run=run)
        note_unknown_filters(found)
        measured = opened.vowels(found, stress=stress)
    if plot:
        measured.plot(plot, by or ())
    if measured.unmeasured:
        say(
            f"{measured.unmeasured:,} of these vowels have no formants yet"
            f"{', and are left out of the figure' if plot else ''}. "
            "`emphora measure --formants` measures those that have a recording."
        )
    _print(measured.rows(), _OF_VOWELS, plot, output)


def _check(plot: Path | None, by: list[str] | None) -> None:
    if plot:
        from corpus.formats.exports.plots import check_plot_name

        check_plot_name(plot)
    elif by:
        raise corpus.UsageError("--by groups the lines of a figure; give --plot FILE too")


def _print(rows: Rows, few: list[str], plot: Path | None, output: Output) -> None:
    if output != Output.TABLE:
        print_rows(rows, output)
    elif not plot:
        places = [rows.columns.index(name) for name in few]
        print_rows(Rows(few, ([row[place] for place in places] for row in rows)), output)
        say("--format csv has every column.")
    if plot:
        say(f"Wrote {plot}.")
