"""`emphora dataset`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import corpus
from corpus.commands.options import Db, Format, Output, Yes, group
from corpus.commands.prompts import agreed
from corpus.commands.render import print_record, print_rows, printable, say
from corpus.errors import UsageError
from corpus.records.rows import Rows

if TYPE_CHECKING:
    from corpus.datasets.dataset import Dataset

app = group("Freeze, inspect and export datasets.")

Reference = Annotated[str, typer.Argument(metavar="NAME[@VERSION]", help="The latest version by default.")]


def _units() -> list[str]:
    from corpus.datasets.splits import UNITS

    return list(UNITS)


def _formats() -> list[str]:
    from corpus.datasets.export import FORMATS

    return list(FORMATS)


@app.command()
def create(
    name: Annotated[str, typer.Argument(help="The dataset's name. Each use of it makes the next version.")],
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE]...", help="With --files: TRAIN DEV TEST, or one to split."),
    ] = None,
    sql: Annotated[
        str | None,
        typer.Option(metavar="QUERY", help="A query that returns sentence_id or passage_id; - reads it."),
    ] = None,
    pattern: Annotated[
        str | None, typer.Option(help="In place of --sql: the sentences in which this search has a hit.")
    ] = None,
    everything: Annotated[
        bool,
        typer.Option("--all", help="Take every usable sentence, whatever the earlier version selected."),
    ] = False,
    of: Annotated[
        str | None,
        typer.Option(
            metavar="sentences|passages",
            autocompletion=lambda: ["sentences", "passages"],
            help="What an example is. Default: sentences.",
        ),
    ] = None,
    clips: Annotated[
        tuple[float, float] | None,
        typer.Option(
            metavar="MIN MAX",
            help="Split long sentences at pauses and join short ones, into clips of so many seconds.",
        ),
    ] = None,
    split_by: Annotated[
        str | None,
        typer.Option(
            metavar="UNIT",
            autocompletion=_units,
            help="speaker+book (the default), speaker, book, chapter, passage or sentence.",
        ),
    ] = None,
    shares: Annotated[
        tuple[float, float, float] | None,
        typer.Option(metavar="TRAIN DEV TEST", help="The splits' shares of the words. Default: 80 10 10."),
    ] = None,
    unusable: Annotated[
        bool | None,
        typer.Option("--include-unusable/--usable-only", help="Keep sentences that are not wholly aligned."),
    ] = None,
    run: Annotated[
        str | None, typer.Option(metavar="NAME", help="Freeze this run; '' means the current ones.")
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME,...",
            help="Carry these columns of the view `words` too. `all` takes every one, and '' none.",
        ),
    ] = None,
    files: Annotated[
        bool, typer.Option("--files", help="Take labelled text from the files, not the corpus.")
    ] = False,
    annotator: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="With --files: whose compressions to take, from 1.")
    ] = None,
    license: Annotated[
        str | None, typer.Option(help="With --files: their licence, for the dataset card.")
    ] = None,
    source: Annotated[str | None, typer.Option(help="With --files: whom the dataset card credits.")] = None,
    output: Format = Output.TABLE,
    db: Db = None,
) -> None:
    """Freeze sentences, clips, passages or labelled text as the next version of a dataset.

    A later version keeps the options of the one before it, except those that you give.
    """
    if columns and paths and not files:
        raise UsageError(
            f"put commas between the columns: --columns {','.join(map(str, [*columns, *paths]))}"
        )
    if files != bool(paths):
        raise UsageError("give --files with the files: --files TRAIN DEV TEST, or --files FILE")
    selects = sql is not None or pattern is not None or everything
    if files and (selects or of == "passages" or split_by or unusable or run or columns or clips):
        raise UsageError(
            "--sql, --pattern, --all, --of, --clips, --split-by, --include-unusable, --run and --columns "
            "do not go with --files"
        )
    if not files and (annotator or license or source):
        raise UsageError("--annotator, --license and --source go with --files")
    with corpus.open(db) as opened:
        if paths:
            dataset = opened.create_dataset_from_files(
                name, paths, annotator=annotator, shares=shares, license=license, source=source
            )
        else:
            dataset = opened.create_dataset(
                name,
                sys.stdin.read() if sql == "-" else sql,
                pattern=pattern,
                everything=everything,
                of=of,
                split_by=split_by,
                shares=shares,
                run=run,
                include_unusable=unusable,
                columns=columns,
                clips=clips,
            )
        earlier = [
            row
            for row in opened.datasets().dicts()
            if row["name"] == name and row["version"] < dataset.version
        ]
    _print(dataset, output)
    same = ""
    if earlier and earlier[-1]["hash"] == dataset.hash:
        same = f", with the same content as {name}@{earlier[-1]['version']}"
    say(f"Created {dataset}{same}.")


@app.command("list")
def list_versions(output: Format = Output.TABLE, db: Db = None) -> None:
    """List every version of every dataset, with the number of examples in each split."""
    with corpus.open(db) as opened:
        rows = opened.datasets()
    if output == Output.TABLE:
        rows = Rows(rows.columns, [(*row[:-1], row[-1][:12]) for row in rows])
    print_rows(rows, output)


@app.command()
def show(reference: Reference, output: Format = Output.TABLE, db: Db = None) -> None:
    """Give a version's sizes and label rates per split, and how it was made."""
    with corpus.open(db) as opened:
        _print(opened.dataset(reference), output)


@app.command()
def diff(
    a: Annotated[str, typer.Argument(metavar="A", help="The earlier version, as NAME@VERSION.")],
    b: Annotated[str, typer.Argument(metavar="B", help="The later one. NAME alone is its latest version.")],
    sentences: Annotated[
        bool, typer.Option("--sentences", help="List the sentences that differ, in place of the summary.")
    ] = False,
    output: Format = Output.TABLE,
    db: Db = None,
) -> None:
    """Compare two versions: their selection, runs and columns, and their sentences split by split."""
    with corpus.open(db) as opened:
        found = opened.diff_datasets(a, b)
    if sentences:
        print_rows(found.sentences, output)
    elif output == Output.TABLE:
        if found.settings:
            rows = [(name, *pair) for name, pair in found.settings.items()]
            print_rows(Rows(["setting", found.a, found.b], rows), output)
            print()
        print_rows(found.splits, output)
    else:
        about = {"a": found.a, "b": found.b, "settings": found.settings}
        print_rows(Rows.of([split | about for split in found.splits.dicts()]), output)
    sys.stdout.flush()
    if found.same:
        say(f"{found.a} and {found.b} do not differ.")
    elif found.sentences.rows and not sentences:
        say("--sentences lists those that differ.")


@app.command()
def drop(
    reference: Annotated[str, typer.Argument(metavar="NAME@VERSION", help="The version to delete.")],
    yes: Yes = False,
    db: Db = None,
) -> None:
    """Delete a version for good, after asking. Its number is never used again."""

    def confirm(version: "Dataset") -> bool:
        sentences = sum(split["sentences"] for split in version.splits.dicts())
        return yes or agreed(f"Drop {version}, with its {sentences:,} sentence(s), for good?")

    with corpus.open(db) as opened:
        opened.drop_dataset(reference, confirm=confirm)
    say(f"Dropped {reference}. Its exports, and models trained on it, are not touched.")


@app.command()
def export(
    reference: Reference,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    to: Annotated[
        str,
        typer.Option(
            metavar="FORMAT",
            autocompletion=_formats,
            help="parquet, jsonl, conll, csv, textgrid, lhotse, ljspeech or synthesis.",
        ),
    ] = "parquet",
    sample_rate: Annotated[
        int | None,
        typer.Option(metavar="HZ", help="The clips' rate. Default for synthesis: the recordings' commonest."),
    ] = None,
    padding: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS", help="Keep up to so much pause at each end. Default for synthesis: 0.1."
        ),
    ] = None,
    loudness: Annotated[
        float | None,
        typer.Option(metavar="LUFS", help="Bring each clip to this loudness, such as -23, without clipping."),
    ] = None,
    db: Db = None,
) -> None:
    """Write a version to a folder, with a manifest and a dataset card."""
    with corpus.open(db) as opened:
        dataset = opened.dataset(reference)
        notes = dataset.export(folder, to, sample_rate=sample_rate, padding=padding, loudness=loudness)
    say("\n".join([*notes, f"Exported {dataset} to {folder}."]))


@app.command()
def verify(
    reference: Annotated[
        str, typer.Argument(metavar="NAME[@VERSION]|DIR", help="A version, or just an exported folder.")
    ],
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="An export of that version.")] = None,
    db: Db = None,
) -> None:
    """Check that a version has its hash and still exports the same bytes.

    A folder alone is checked against its manifest, without a database.
    """
    from corpus.datasets.manifest import NAME, check_files, read_manifest

    if folder is None and ("/" in reference or Path(reference, NAME).exists()):
        found = check_files(Path(reference))
        checked = [f"{reference}: {len(found['files'])} files match the manifest"]
    else:
        if folder and "@" not in reference:
            reference += f"@{read_manifest(folder)['version']}"
        with corpus.open(db) as opened:
            checked = opened.dataset(reference).verify(folder)
    print(*map(printable, checked), sep="\n")


def _print(dataset: "Dataset", output: Output) -> None:
    from corpus.datasets.card import as_clips

    details = dataset.details
    about = {
        "dataset": str(dataset),
        "task": dataset.task,
        "split_by": dataset.split_by,
        "hash": dataset.hash,
    }
    if output == Output.TABLE:
        made_from = {
            "query": details["query"],
            "runs": ", ".join(run["name"] for run in details["runs"]),
            "columns": ", ".join([*details.get("scores", ()), *dataset.columns]),
            "files": ", ".join(each["file"] for each in details["sources"] if "file" in each),
            "annotator": details.get("annotator"),
        }
        print_record(about | {name: value for name, value in made_from.items() if value}, output)
        print()
        print_rows(Rows.of(as_clips(details["splits"])) if dataset.clips else dataset.splits, output)
    else:
        print_rows(Rows.of([split | about for split in dataset.splits.dicts()]), output)
    sys.stdout.flush()
    for note in details["notes"]:
        say(note)
