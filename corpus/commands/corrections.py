"""`corrections` and `relink`."""

import sys
from pathlib import Path
from textwrap import shorten
from typing import Annotated, Any, Literal

import typer

import corpus
from corpus.commands.options import Db, Format, Output, Run, group
from corpus.commands.render import print_rows, say
from corpus.records.rows import Rows

app = group("Correct labels and boundaries, exclude sentences, and undo it.")

_WIDEST_TEXT = 32
_MOST = 2**31 - 1
Author = Annotated[
    str | None, typer.Option(metavar="NAME", help="Who does it. Default: EMPHORA_AUTHOR, or your login name.")
]
SentenceId = Annotated[
    int, typer.Argument(min=1, max=_MOST, help="As in `emphora show PASSAGE --format csv`.")
]
Position = Annotated[int, typer.Argument(min=1, max=_MOST, help="The word's position in its passage.")]
Book = Annotated[str | None, typer.Option(help="The passage's book, where books share its name.")]
Reader = Annotated[str | None, typer.Option(help="Its reader, where two have read the book.")]
_IN_A_TABLE = ("correction_id", "passage", "position", "kind", "text", "was", "value", "state", "author")


@app.command("list")
def list_corrections(
    passage: Annotated[str | None, typer.Argument(help="Only this passage's.")] = None,
    book: Book = None,
    reader: Reader = None,
    undone: Annotated[bool, typer.Option("--undone", help="Also those that were undone.")] = False,
    run: Run = None,
    output: Format = Output.TABLE,
    db: Db = None,
) -> None:
    """List corrections, the newest first, and whether each applies."""
    if (book or reader) and passage is None:
        raise corpus.UsageError("--book and --reader tell passages apart; name the passage too")
    with corpus.open(db) as opened:
        view = None if passage is None else opened.show(passage, book=book, reader=reader, run=run)
        rows = opened.corrections(run=run).rows(view.details["passage_id"] if view else None, undone)
    if output == Output.TABLE:
        records: list[dict[str, Any]] = [
            row
            | {"text": shorten(row["text"], _WIDEST_TEXT, placeholder=" ...")}
            | ({"kind": f"end of phone {row['phone_number']}"} if row["phone_number"] else {})
            for row in rows.dicts()
        ]
        shown = [
            (*(row[name] for name in _IN_A_TABLE), f"{row['created_at'].astimezone():%Y-%m-%d %H:%M}")
            for row in records
        ]
        rows = Rows(["id", *_IN_A_TABLE[1:], "made"], shown)
    print_rows(rows, output)


@app.command()
def label(
    sentence_id: SentenceId,
    position: Position,
    value: Annotated[Literal["emphatic", "plain"], typer.Argument(help="The word's label.")],
    author: Author = None,
    run: Run = None,
    db: Db = None,
) -> None:
    """Set a word's label."""
    with corpus.open(db) as opened:
        _tell(opened.corrections(author, run=run).set_label(sentence_id, position, value == "emphatic"))


@app.command()
def move(
    sentence_id: SentenceId,
    position: Position,
    edge: Annotated[Literal["start", "end"], typer.Argument(help="Which of its boundaries.")],
    seconds: Annotated[float, typer.Argument(help="The new time, in the recording.")],
    phone: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, max=_MOST, help="Move that of the word's phone with this phone_number."
        ),
    ] = None,
    author: Author = None,
    run: Run = None,
    db: Db = None,
) -> None:
    """Move a boundary of a word or a phone. A word that touches it or is in the way moves too."""
    with corpus.open(db) as opened:
        editor = opened.corrections(author, run=run)
        _tell(editor.move_boundary(sentence_id, position, edge, seconds, phone=phone))


@app.command()
def exclude(sentence_id: SentenceId, author: Author = None, run: Run = None, db: Db = None) -> None:
    """Keep a sentence out of new datasets of sentences."""
    with corpus.open(db) as opened:
        _tell(opened.corrections(author, run=run).exclude(sentence_id))


@app.command()
def undo(
    ids: Annotated[
        list[int] | None, typer.Argument(help="From `emphora corrections list`. Default: your last action.")
    ] = None,
    author: Author = None,
    db: Db = None,
) -> None:
    """Undo corrections. They stay on record."""
    with corpus.open(db) as opened:
        undone = opened.corrections(author).undo(ids or ())
    say(f"Undid correction {undone[0]}." if len(undone) == 1 else f"Undid {len(undone):,} corrections.")


@app.command()
def redo(
    ids: Annotated[list[int], typer.Argument(help="From `emphora corrections list --undone`.")],
    author: Author = None,
    run: Run = None,
    db: Db = None,
) -> None:
    """Make undone corrections again."""
    with corpus.open(db) as opened:
        for made in opened.corrections(author, run=run).redo(ids):
            _tell(made)


@app.command()
def mend(
    sentence_id: SentenceId,
    position: Position,
    text: Annotated[str, typer.Argument(help='What was said: one word or several, or "" for none.')],
    words: Annotated[int, typer.Option(min=1, max=_MOST, help="How many words it replaces.")] = 1,
    author: Author = None,
    db: Db = None,
) -> None:
    """Mend a wrong word of the text, and align its sentence again. The text's file is not changed."""
    with corpus.open(db) as opened:
        made = opened.mend(sentence_id, position, text, words=words, author=author)
    say(" ".join([f"{made}; `emphora corrections unmend {made.mend_id}` takes it back.", *made.notes]))


@app.command()
def mends(output: Format = Output.TABLE, db: Db = None) -> None:
    """List the mends of texts, the newest first, and whether each applies."""
    with corpus.open(db) as opened:
        rows = opened.mends()
    if output == Output.TABLE:
        shown = ("mend_id", "passage", "was", "text", "state", "author")
        rows = Rows(shown, [[row[name] for name in shown] for row in rows.dicts()])
    print_rows(rows, output)


@app.command()
def unmend(
    mend_id: Annotated[
        int | None,
        typer.Argument(min=1, max=_MOST, help="From `emphora corrections mends`. Default: your last."),
    ] = None,
    author: Author = None,
    db: Db = None,
) -> None:
    """Take back a mend of the text. It stays on record."""
    with corpus.open(db) as opened:
        undone = opened.undo_mend(mend_id, author=author)
    say(" ".join([f"Took back mend {undone.mend_id}, of “{undone.was}”.", *undone.notes]))


@app.command()
def export(
    passage: Annotated[str, typer.Argument(help="The passage's name: its file's stem, or BOOK/STEM.")],
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help="Default: print the TextGrid, and write any WAV file here."),
    ] = None,
    book: Book = None,
    reader: Reader = None,
    run: Run = None,
    db: Db = None,
) -> None:
    """Export a passage as a TextGrid to correct in Praat, with a WAV file where Praat needs one."""
    with corpus.open(db) as opened:
        passage_id = opened.show(passage, book=book, reader=reader, run=run).details["passage_id"]
        corrections = opened.corrections(run=run)
        if folder is None:
            sys.stdout.write(corrections.textgrid(passage_id))
            try:
                exported = corrections.export_wav(passage_id, Path())
            except corpus.EmphoraError as error:  # the grid is out, and this folder was not the user's choice
                say(f"There is no WAV file for Praat: {error}\nName a folder after the passage to get both.")
                return
        else:
            exported = corrections.export(passage_id, folder)
    if written := [str(path) for path in (exported.textgrid, exported.wav) if path]:
        say(f"Wrote {' and '.join(written)}.")
    for note in exported.notes:
        say(note)


@app.command("import")
def import_textgrids(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="TextGrids that Emphora exported, or folders of them."),
    ],
    overrule: Annotated[
        bool, typer.Option("--overrule", help="Also take edits that conflict with what was done since.")
    ] = False,
    on_mp3: Annotated[
        bool,
        typer.Option("--on-mp3", help="The boundaries were set with the MP3 open, not the exported WAV."),
    ] = False,
    author: Author = None,
    output: Format = Output.TABLE,
    db: Db = None,
) -> None:
    """Take what was changed in Praat as corrections."""
    with corpus.open(db) as opened:
        results = opened.corrections(author).import_textgrids(paths, overrule=overrule, on_mp3=on_mp3)
    rows = [
        (each.file, "failed" if each.error else "read", len(each.made), len(each.undone), each.conflicts)
        for each in results
    ]
    print_rows(Rows(("file", "status", "corrections", "undone", "conflicts"), rows), output)
    for each in results:
        for message in [f"error: {each.error}"] if each.error else [f"{each.file}: {n}" for n in each.notes]:
            say(message)
    if any(each.conflicts for each in results):
        say("To take the edits that are in conflict as well, import the file again with --overrule.")
    if any(each.error for each in results):
        raise typer.Exit(1)


def relink(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Folders or files to look in.")],
    output: Format = Output.TABLE,
    db: Db = None,
) -> None:
    """Find recordings that were moved or renamed, by their content."""
    with corpus.open(db) as opened:
        rows = opened.relink(paths)
    statuses = [row["status"] for row in rows.dicts()]
    if statuses or output != Output.TABLE:
        print_rows(rows, output)
    lost = len(statuses) - statuses.count("relinked")
    say(f"Relinked {len(statuses) - lost:,} passage(s)." if statuses else "Every recording is in its place.")
    if lost:
        say(f"{lost:,} still lack the recording that was aligned: look elsewhere, or ingest the new files.")
        raise typer.Exit(1)


def _tell(correction_id: int) -> None:
    say(f"Made correction {correction_id}; `emphora corrections undo {correction_id}` takes it back.")
