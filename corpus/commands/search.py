"""`search`."""

import json
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import corpus
from corpus.commands.emphasis import marked, styled
from corpus.commands.options import Db, Format, Output, Run
from corpus.commands.render import clock, print_rows, printable, say, terminal_width
from corpus.records.rows import Rows

if TYPE_CHECKING:
    from corpus.records.pieces import Piece
    from corpus.search import Search, Statement
    from corpus.search.hits import Hit

_PAGE = 50
_LEAST_CONTEXT = 14
_USUAL_MATCH = 24  # columns, with its scores
_MOST_ROWS = 10**9


def _filter(what: str) -> object:
    return typer.Option(metavar="NAME", help=f"Only this {what}; may be repeated.")


Books = Annotated[list[str] | None, _filter("book")]
Passages = Annotated[list[str] | None, _filter("passage")]
Speakers = Annotated[list[str] | None, _filter("speaker")]
Genres = Annotated[list[str] | None, _filter("genre")]


def search(
    pattern: Annotated[
        str, typer.Argument(help="Such as 'very good', 'very [emphatic]' or '[emphatic]{3,}'.")
    ],
    book: Books = None,
    passage: Passages = None,
    speaker: Speakers = None,
    genre: Genres = None,
    run: Run = None,
    count: Annotated[bool, typer.Option("--count", help="Print only the number of hits.")] = False,
    limit: Annotated[
        int | None,
        typer.Option(
            min=0, max=_MOST_ROWS, help=f"Hits a page; 0 for all. Default: {_PAGE} in a concordance, or all."
        ),
    ] = None,
    page: Annotated[int | None, typer.Option(min=1, max=_MOST_ROWS, help="The page to print.")] = None,
    clips: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write each hit as a WAV file.")
    ] = None,
    padding: Annotated[float, typer.Option(min=0, max=60, help="Seconds of audio around each clip.")] = 0,
    show_sql: Annotated[
        bool, typer.Option("--show-sql", help="Print the SQL instead of running it.")
    ] = False,
    output: Format = Output.TABLE,
    db: Db = None,
) -> None:
    """Find sequences of words by a pattern.

    Plain words match themselves, and each [...] is one word, tested on any column of words. Text in quotes
    is a regular expression. Letter case does not count.
    Combine tests with & | ! and repeat words with ? * + {2,4}.
    """
    if count and clips:
        raise corpus.UsageError("--count writes no clips; give one or the other")
    if limit is None and (page or (output == Output.TABLE and not clips)):
        limit = _PAGE
    page, limit = page or 1, limit or None
    offset = (page - 1) * (limit or 0)
    with corpus.open(db) as opened:
        found = opened.search(pattern, book=book, passage=passage, speaker=speaker, genre=genre, run=run)
        note_unknown_filters(found)
        if show_sql:
            _print_statement(found.count_sql() if count else found.sql(limit, offset), run)
        elif count:
            print(found.count())
        elif clips:
            from corpus.search.hits import write_hit_clips

            listed = list(found.hits(limit, offset))
            _print_with_clips(
                listed, write_hit_clips(opened.connection, listed, clips, padding), clips, output
            )
        elif output == Output.TABLE:
            hits = found.hits(limit and limit + 1, offset)
            _print_concordance(islice(hits, limit), page)
            if next(hits, None):
                say(f"There are more: --page {page + 1} goes on, --limit 0 prints all, --count counts them.")
        else:
            from corpus.search.hits import COLUMNS

            print_rows(Rows(COLUMNS, (hit.row() for hit in found.hits(limit, offset))), output)


def note_unknown_filters(found: "Search") -> None:
    for kind, name in found.unknown_filters():
        say(f"The corpus has no {kind} {name!r}; give the whole name.")


def _print_statement(statement: "Statement", run: str | None) -> None:
    if run:
        print(f"-- with emphora.run set to {json.dumps(run)}")
    print(f"{statement.text};")
    for name, value in statement.parameters.items():
        print(f"-- {name} = {json.dumps(value, ensure_ascii=False)}")


def _print_with_clips(hits: "list[Hit]", paths: list[Path | None], folder: Path, output: Output) -> None:
    from corpus.search.hits import COLUMNS

    if output == Output.TABLE:
        _print_concordance(iter(hits))
    else:
        rows = ((*hit.row(), path and str(path)) for hit, path in zip(hits, paths, strict=True))
        print_rows(Rows([*COLUMNS, "clip"], rows), output)
    silent = paths.count(None)
    say(
        f"Wrote {len(paths) - silent} clips to {folder}."
        + (f" {silent} hits have no audio." if silent else "")
    )


def _print_concordance(hits: "Iterator[Hit]", page: int = 1) -> None:
    first = list(islice(hits, _PAGE))
    if not first:
        say("No hits." if page == 1 else f"No hits on page {page}; --count says how many there are.")
        return
    name_width = max(len(hit.passage) for hit in first)
    room = terminal_width() - name_width - len(" 00:00.0  []  ")
    context = max((room - _USUAL_MATCH) // 2, _LEAST_CONTEXT)
    for hit in chain(first, hits):
        left, width = _context(hit, reversed(hit.left), context)
        pieces, match_width = _context(hit, hit.match, sys.maxsize)
        match = "".join(pieces).lstrip()
        matched = (hit.label(piece.word) for piece in hit.match if piece.word is not None)
        scores = " ".join(
            each.score.text if each.score else "-" if each.status == "aligned" else "?" for each in matched
        )
        scores += " (excluded)" if hit.excluded else ""
        right, _ = _context(hit, hit.right, min(context, room - context - match_width - len(scores)))
        place = styled(f"{printable(hit.passage):{name_width}} {clock(hit.start_s):>7}", "dim")
        padding = " " * (context - width)
        print(
            f"{place} {padding}{''.join(reversed(left))} [{match}]{''.join(right)}  {styled(scores, 'dim')}"
        )


def _context(hit: "Hit", pieces: "Iterable[Piece]", room: int) -> tuple[list[str], int]:
    """As many pieces as fit, and their width."""
    from rich.cells import cell_len

    shown, width = [], 0
    for piece in pieces:
        text, style = piece.text, "none"
        if piece.word is not None:
            label = hit.label(piece.word)
            text, style = marked(text, label.status, label.emphatic, label.corrected)
        if width + cell_len(piece.space + text) > room:
            break
        shown.append(piece.space + styled(text, style))
        width += cell_len(piece.space + text)
    return shown, width
