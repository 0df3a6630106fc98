"""`stats`, `show` and `sql`."""

import sys
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Annotated, Any

import typer

import corpus
from corpus.commands.emphasis import marked, styled
from corpus.commands.options import Db, Format, Output, Run
from corpus.commands.render import clock, print_record, print_rows, terminal_width
from corpus.labels.scores import score_of

if TYPE_CHECKING:
    from corpus.browse.passages import PassageView
    from corpus.records.pieces import Piece

_MARGIN = 9


def stats(run: Run = None, output: Format = Output.TABLE, db: Db = None) -> None:
    """Count the corpus's books, passages, sentences and words."""
    with corpus.open(db) as opened:
        print_record(opened.stats(run=run), output)


def sql(
    query: Annotated[
        str, typer.Argument(help="One read-only statement, or - to read it from standard input.")
    ],
    run: Run = None,
    output: Format = Output.TABLE,
    db: Db = None,
) -> None:
    """Query the corpus in SQL.

    The main views are words, sentences, syllables, phones, passages, books and speakers. The view catalogue
    describes the columns of the first three.
    """
    with corpus.open(db) as opened:
        print_rows(opened.stream(sys.stdin.read() if query == "-" else query, run=run), output)


def show(
    passage: Annotated[str, typer.Argument(help="The passage's name: its file's stem, or BOOK/STEM.")],
    book: Annotated[str | None, typer.Option(help="Its book's title, where books share the name.")] = None,
    reader: Annotated[str | None, typer.Option(help="Its reader, where two have read the book.")] = None,
    run: Run = None,
    output: Format = Output.TABLE,
    db: Db = None,
) -> None:
    """Print a passage with its emphatic words and the scores behind their labels."""
    with corpus.open(db) as opened:
        view = opened.show(passage, book=book, reader=reader, run=run)
    if output == Output.TABLE:
        sys.stdout.writelines(f"{line}\n" for line in _passage_lines(view))
    else:
        print_rows(view.words, output)


def _passage_lines(view: "PassageView") -> Iterator[str]:
    about = view.details
    yield styled(f"{about['book']} / {about['passage']}", "bold")
    yield (
        f"{about['aligned']} words aligned, {about['doubtful']} doubtful, {about['unspoken']} unspoken; "
        f"{about['emphatic'] or 0} emphatic"
    )
    if about["unmatched_s"]:
        yield f"{about['unmatched_s']:.1f} s of speech not in the text"
    marks = "*emphatic*, ~unspoken~, ? doubtful" + (", corrected^" if about["corrections"] else "")
    by_prominence = any(word["prominence"] is not None for word in view.words.dicts())
    scores = "Prominence (0 to 2) stands" if by_prominence else "Levels (1 to 30) stand"
    yield styled(f"{scores} under the words: {marks}.", "dim")
    unmatched, speaker = view.unmatched[::-1], None
    for sentence_id, group in groupby(view.words.dicts(), lambda word: word["sentence_id"]):
        words = list(group)
        times = [word["start_s"] for word in words if word["start_s"] is not None]
        while times and unmatched and unmatched[-1].start_s < times[0]:
            yield from _other_speech(*unmatched.pop())
        yield ""
        if words[0]["speaker"] != speaker:
            speaker = words[0]["speaker"]
            yield styled(f"{speaker or 'unknown speaker'}:", "cyan")
        if words[0]["excluded"]:
            yield styled(f"{'':{_MARGIN}}[excluded]", "yellow")
        yield from _sentence_lines(clock(times[0]) if times else "", view.sentences[sentence_id], words)
    for span in reversed(unmatched):
        yield from _other_speech(*span)


def _other_speech(start_s: float, end_s: float) -> list[str]:
    return [
        "",
        styled(f"{clock(start_s):{_MARGIN}}[{end_s - start_s:.1f} s of speech not in the text]", "yellow"),
    ]


def _sentence_lines(time: str, pieces: "list[Piece]", words: list[dict[str, Any]]) -> Iterator[str]:
    """The text, wrapped, with a line of scores under each of its lines."""
    from rich.cells import cell_len

    above, below, width = styled(f"{time:{_MARGIN}}", "dim"), "", _MARGIN
    limit = terminal_width()
    for piece in pieces:
        text, style, under, space = piece.text, "none", "", piece.space
        if piece.word is not None:
            word = words[piece.word]
            text, style = marked(text, word["status"], word["emphatic"], word["corrected"])
            score = score_of(word["level"], word["prominence"])
            under = score.text if score else "?" if word["status"] == "doubtful" else ""
        if space and max(width + cell_len(text) + 2, max(width, len(below)) + len(under)) >= limit:
            yield from filter(None, (above, below and styled(below, "dim")))
            above, below, width, space = " " * _MARGIN, "", _MARGIN, ""
        if under:
            space = space.ljust(len(below) + 1 - width)
            below = below.ljust(width + len(space)) + under
        above += space + styled(text, style)
        width += len(space) + cell_len(text)
    yield from filter(None, (above, below and styled(below, "dim")))
