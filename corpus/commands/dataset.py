"""`emphora dataset`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import corpus
from corpus.commands.options import Db, Format, Output, Run, group
from corpus.commands.render import print_record, print_rows, printable, say
from corpus.errors import UsageError
from corpus.rows import Rows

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
    of: Annotated[
        str | None,
        typer.Option(
            metavar="sentences|passages",
            autocompletion=lambda: ["sentences", "passages"],
            help="What an example is. Default: sentences.",
        ),
    ] = None,
    split_by: Annotated[
        str | None,
        typer.Option(
            metavar="UNIT",
            autocompletion=_units,
            help="book (the default), speaker, chapter, passage or sentence.",
        ),
    ] = None,
    shares: Annotated[
        tuple[float, float, float] | None,
        typer.Option(metavar="TRAIN DEV TEST", help="The splits' shares of the words. Default: 80 10 10."),
    ] = None,
    unusable: Annotated[
        bool, typer.Option("--include-unusable", help="Keep sentences that are not wholly aligned.")
    ] = False,
    run: Run = None,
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
    """Freeze sentences, passages or labelled text as the next version of a dataset."""
    if files != bool(paths):
        raise UsageError("give --files with the files: --files TRAIN DEV TEST, or --files FILE")
    if files and (sql is not None or pattern is not None or of == "passages" or split_by or unusable or run):
        raise UsageError(
            "--sql, --pattern, --of, --split-by, --include-unusable and --run do not go with --files"
        )
    if sql is not None and pattern is not None:
        raise UsageError("give --sql or --pattern, not both")
    if not files and (annotator or license or source):
        raise UsageError("--annotator, --license and --source go with --files")
    with corpus.open(db) as opened:
        if paths:
            dataset = opened.create_dataset_from_files(
                name, paths, annotator=annotator, shares=shares, license=license, source=source
            )
        else:
            options: dict[str, Any] = {"of": of or "sentences", "split_by": split_by, "shares": shares}
            if pattern is None:
                query = sys.stdin.read() if sql == "-" else sql
                dataset = opened.create_dataset(name, query, run=run, include_unusable=unusable, **options)
            else:
                dataset = opened.search(pattern, run=run).save(name, include_unusable=unusable, **options)
        before = opened.dataset(f"{name}@{dataset.version - 1}") if dataset.version > 1 else None
    _print(dataset, output)
    same = f", with the same content as {before}" if before and before.hash == dataset.hash else ""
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
def export(
    reference: Reference,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    to: Annotated[
        str,
        typer.Option(
            metavar="FORMAT",
            autocompletion=_formats,
            help="parquet, jsonl, conll, csv, textgrid, lhotse or ljspeech.",
        ),
    ] = "parquet",
    db: Db = None,
) -> None:
    """Write a version to a folder, with a manifest and a dataset card."""
    with corpus.open(db) as opened:
        dataset = opened.dataset(reference)
        notes = dataset.export(folder, to)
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
            "files": ", ".join(each["file"] for each in details["sources"] if "file" in each),
            "annotator": details.get("annotator"),
        }
        print_record(about | {name: value for name, value in made_from.items() if value}, output)
        print()
        print_rows(dataset.splits, output)
    else:
        print_rows(Rows.of([split | about for split in dataset.splits.dicts()]), output)
    sys.stdout.flush()
    for note in details["notes"]:
        say(note)
