"""`emphora predict`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import training
from corpus.commands.options import Db, Output
from corpus.commands.render import print_rows, printable
from corpus.errors import UsageError
from corpus.records.rows import Rows
from training.commands.options import Device, ModelFolder


class Shape(StrEnum):
    TEXT = "text"
    JSON = "json"
    SSML = "ssml"
    TABLE = "table"
    CSV = "csv"
    SRT = "srt"
    TEXTGRID = "textgrid"


def predict(
    model: ModelFolder,
    file: Annotated[
        Path,
        typer.Argument(
            help="Text or JSON Lines of tokens; standard input if left out. "
            "For a boundary model: a recording, a CTM or a word table.",
            show_default=False,
        ),
    ] = Path("-"),
    output: Annotated[
        Shape,
        typer.Option("--format", case_sensitive=False, help="srt and textgrid are for boundary models."),
    ] = Shape.TEXT,
    by_line: Annotated[
        bool, typer.Option("--by-line", help="Take each line of text as one sentence.")
    ] = False,
    audio: Annotated[
        Path | None,
        typer.Option(help="Boundaries: the recording of a CTM or table. Default: the one beside it."),
    ] = None,
    recording: Annotated[
        str | None, typer.Option(metavar="NAME", help="Boundaries: only this one of a table's recordings.")
    ] = None,
    tier: Annotated[
        list[str] | None, typer.Option(help="Boundaries: the tier of words in a TextGrid.")
    ] = None,
    device: Device = None,
    db: Db = None,
) -> None:
    """Compress sentences, mark their emphasis, or find where they end, with a trained model."""
    from training.data.folders import read_about

    if read_about(model)["task"] == "boundaries":
        from training.commands.boundaries import predict_boundaries

        if output == Shape.SSML or by_line:
            raise UsageError("--format ssml and --by-line are for emphasis and compression models")
        predict_boundaries(
            model, file, output.value, audio=audio, recording=recording, tier=tier, device=device
        )
        return
    if output in (Shape.SRT, Shape.TEXTGRID) or audio or recording or tier:
        raise UsageError("--audio, --recording, --tier and the formats with times are for boundary models")
    if str(file) == "-" and sys.stdin.isatty():
        raise UsageError("give a file to label, or pipe text in")
    _predict_text(model, file, output, by_line, device)


def _predict_text(model: Path, file: Path, output: Shape, by_line: bool, device: str | None) -> None:
    from training.data.folders import read_about
    from training.tagger.inputs import read_input

    texts = read_input(file, read_about(model)["task"], by_line)
    predictor = training.load_labeller(model, device)
    labelled = predictor.label(texts)
    if output == Shape.JSON:
        print_rows(Rows(("tokens", "labels"), ((each.tokens, each.labels) for each in labelled)), Output.JSON)
    elif output in (Shape.TABLE, Shape.CSV):
        rows = (
            (number, token, label)
            for number, each in enumerate(labelled, 1)
            for token, label in zip(each.tokens, each.labels, strict=True)
        )
        print_rows(Rows(("sentence", "token", "label"), rows), Output(output.value))
    else:
        lines = predictor.as_ssml(labelled) if output == Shape.SSML else map(predictor.as_text, labelled)
        sys.stdout.writelines(printable(line) + "\n" for line in lines)
