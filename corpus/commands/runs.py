"""`label` and `runs`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

import corpus
from corpus.commands import intake
from corpus.commands.options import Db, Format, Output, group
from corpus.commands.render import print_record, print_rows, printable, say
from corpus.labels.recipe import LabelRecipe, Method, Scope, SyllableSource
from corpus.records.rows import Rows

if TYPE_CHECKING:
    from corpus.api import Corpus

app = group("List, compare, choose and drop runs.")

Name = Annotated[str, typer.Argument(help="A run's name, from `emphora runs list`.")]


def _parameter(name: str, meaning: str, *flags: str, **options: Any) -> Any:
    """An option that is None when it is left out, since giving it at all selects a method."""
    return typer.Option(
        *flags, help=meaning, show_default=str(getattr(LabelRecipe, name) or "default"), **options
    )


def label(
    name: Annotated[str | None, typer.Option(help="A name for the run.")] = None,
    method: Annotated[
        Method | None,
        typer.Option(
            help="A score from duration, pitch and energy, or Chen and Pan's Algorithm 1. "
            "Default: prominence, or paper if one of its parameters is given."
        ),
    ] = None,
    cutoff: Annotated[
        float | None, _parameter("cutoff", "The least prominence, of 0 to 2, that is emphatic.")
    ] = None,
    cues: Annotated[
        str | None,
        typer.Option(
            metavar="duration,pitch,energy",
            help="What prominence may hear. Leave out what you mean to study. Default: all three.",
        ),
    ] = None,
    learn_from: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN|corrections",
            help="Fit a labeller to your annotations or corrected labels. Its cutoff is 1 by default.",
        ),
    ] = None,
    scope: Annotated[Scope | None, _parameter("scope", "What the percentiles are taken over.")] = None,
    low_percentile: Annotated[
        float | None, _parameter("low_percentile", "Shorter words get level 1.")
    ] = None,
    high_percentile: Annotated[
        float | None, _parameter("high_percentile", "Longer words get level 30.")
    ] = None,
    threshold: Annotated[
        int | None, _parameter("threshold", "An emphatic word's level is above this.")
    ] = None,
    rise: Annotated[int | None, _parameter("rise", "Emphasis begins with a rise of more than this.")] = None,
    fall: Annotated[
        int | None, _parameter("fall", "Emphasis lasts through a fall of less than this.")
    ] = None,
    stop_words: Annotated[
        str | None,
        _parameter(
            "stop_words", "Words never emphatic.", "--stop-words", "--stop-list", metavar="FILE|default|none"
        ),
    ] = None,
    syllables: Annotated[SyllableSource | None, _parameter("syllables", "How syllables are counted.")] = None,
    jobs: intake.Jobs = None,
    output: Format = Output.TABLE,
    db: Db = None,
) -> None:
    """Label the stored alignments anew, as a run that becomes current.

    The method `prominence` first measures the passages that have not been measured.
    """
    with corpus.open(db) as opened:
        with intake.progress_bar("Measuring") as progress:
            made = opened.label(
                name,
                method=method,
                cutoff=cutoff,
                cues=cues,
                learn_from=learn_from,
                jobs=jobs,
                progress=progress,
                scope=scope,
                low_percentile=low_percentile,
                high_percentile=high_percentile,
                threshold=threshold,
                rise=rise,
                fall=fall,
                stop_words=stop_words,
                syllables=syllables,
            )
        _print_run(opened, made, output)
        if learn_from is not None:
            say(_describe_learning(opened.run(made)["parameters"]["learnt"]))


def _describe_learning(report: dict[str, Any]) -> str:
    learnt = f"Learnt from {report['words']:,} words, {report['marked']:,} of them marked."
    if not report["held_back"]:
        return f"{learnt} They are too few to hold any back, so the labeller has no score."
    return (
        f"{learnt} On {report['held_back']} held back ({report['groups']:,} in all), its AUC is "
        f"{report['auc']} and its kappa {report['kappa']}; the shipped prominence has an AUC of "
        f"{report['shipped_auc']} there."
    )


@app.command("list")
def list_runs(output: Format = Output.TABLE, db: Db = None) -> None:
    """List the runs, with the passages that each covers and is current for."""
    with corpus.open(db) as opened:
        rows = opened.runs()
    if output == Output.TABLE:
        headings = [name.replace("current_passages", "current") for name in rows.columns]
        rows = Rows(headings, [(*row[:-1], f"{row[-1].astimezone():%Y-%m-%d %H:%M}") for row in rows])
    print_rows(rows, output)


@app.command()
def show(name: Name, output: Format = Output.TABLE, db: Db = None) -> None:
    """Print a run's recipe and what it holds."""
    with corpus.open(db) as opened:
        _print_run(opened, name, output)


@app.command()
def diff(
    a: Name,
    b: Name,
    examples: Annotated[int, typer.Option(min=0, help="Examples of each kind of change.")] = 5,
    output: Format = Output.TABLE,
    db: Db = None,
) -> None:
    """Compare two runs: their parameters, labels and boundaries."""
    with corpus.open(db) as opened:
        found = opened.diff_runs(a, b, examples)
    changes = asdict(found.changes)
    if output != Output.TABLE:
        shown = [example._asdict() for example in found.examples]
        print_record({"a": a, "b": b, "parameters": found.parameters, **changes, "examples": shown}, output)
        return
    if found.parameters:
        print_rows(
            Rows(["parameter", a, b], [(name, *pair) for name, pair in found.parameters.items()]), output
        )
        print()
    print_record(changes, output)
    for each in found.examples:
        print()
        print(printable(f"{each.change}: {each.word}, word {each.position} of {each.book} / {each.passage}"))
        print_record({f"  {a}": each.a, f"  {b}": each.b}, output)


@app.command()
def use(name: Name, db: Db = None) -> None:
    """Make a run current for the passages that it covers."""
    with corpus.open(db) as opened:
        say(f"{name} is now current for {opened.use_run(name)} passages.")


@app.command()
def drop(
    name: Name,
    force: Annotated[bool, typer.Option("--force", help="Even if some passages have no other run.")] = False,
    db: Db = None,
) -> None:
    """Delete a run. Its passages go back to the run before it."""
    with corpus.open(db) as opened:
        opened.drop_run(name, force=force)
    say(f"Dropped {name}.")


def _print_run(opened: "Corpus", name: str, output: Output) -> None:
    run = opened.run(name)
    if output == Output.TABLE:
        run |= {f"parameters.{key}": value for key, value in run.pop("parameters").items()}
    print_record(run, output)
