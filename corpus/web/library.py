"""Library: books, passages, and plots by genre and speaker."""

from typing import Any

from flask import Blueprint, abort, render_template, request

from corpus.web.context import library, page_number

pages = Blueprint("library", __name__)

_BOOKS_A_PAGE = 25
_ROWS_A_PAGE = 100
_VOICES_IN_BRIEF = 8


@pages.get("/")
def books() -> str:
    return _listing("books", _BOOKS_A_PAGE)


@pages.get("/parts/ready")
def ready() -> str:
    """Answer at once. A form asks this before it leaves its page, in case the explorer has been stopped."""
    return ""


@pages.get("/passages")
def passages() -> str:
    return _listing("passages", _ROWS_A_PAGE)


@pages.get("/books/<int:book_id>")
def book(book_id: int) -> str:
    found = library().book(book_id)
    if not found:
        abort(404, f"There is no book {book_id}.")
    return _listing("passages", _ROWS_A_PAGE, found)


@pages.get("/<any(genre, speaker):by>s")
def voices(by: str) -> str:
    offset = (page_number() - 1) * _ROWS_A_PAGE
    every = library().voices()[by]
    return render_template(
        "voices.html",
        by=by,
        totals=library().totals(),
        voices=every[offset : offset + _ROWS_A_PAGE],
        page=page_number(),
        more=len(every) > offset + _ROWS_A_PAGE,
    )


@pages.get("/parts/voices")
def voices_in_brief() -> str:
    return render_template("voices_in_brief.html", every=library().voices(), most=_VOICES_IN_BRIEF)


def _listing(of: str, size: int, book: dict[str, Any] | None = None) -> str:
    page = page_number()
    listing = library().listing(
        of,
        book_id=book["book_id"] if book else None,
        named=request.args.get("named", "").strip(),
        worst_first=request.args.get("order") == "worst",
        limit=size,
        offset=(page - 1) * size,
    )
    totals = None if book else library().totals()
    pages = -(-listing.total // size)
    return render_template(
        "library.html", of=of, book=book, totals=totals, rows=listing.rows, page=page, pages=pages
    )
