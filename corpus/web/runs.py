"""Runs: the list, and two of them side by side on one passage."""

from collections import Counter

from flask import Blueprint, abort, render_template, request

from corpus.web.context import db, library, page_number

pages = Blueprint("runs", __name__)

_PASSAGES_A_PAGE = 100


@pages.get("/runs")
def runs() -> str:
    every = db().sql("select * from runs order by run_id").dicts()
    a, b = _pair([run["name"] for run in every if run["kind"] != "measure"])
    page, named = page_number(), request.args.get("named", "").strip()
    listing = (
        db()
        .library(run=a)
        .listing(
            "passages", named=named, also_in=b, limit=_PASSAGES_A_PAGE, offset=(page - 1) * _PASSAGES_A_PAGE
        )
    )
    pages = -(-listing.total // _PASSAGES_A_PAGE)
    return render_template("runs.html", runs=every, a=a, b=b, passages=listing.rows, page=page, pages=pages)


@pages.get("/passages/<int:passage_id>/runs")
def compare(passage_id: int) -> str:
    covering = library().runs_covering(passage_id)
    a, b = _pair(covering)
    if a is None or b is None:
        abort(404, f"There is no passage {passage_id}.")
    compared = library().side_by_side(passage_id, a, b, page=page_number())
    kinds = Counter(difference.kind for difference in compared.in_a.values())
    kinds["alone"] += sum(difference.kind == "alone" for difference in compared.in_b.values())
    return render_template(
        "compare.html",
        compared=compared,
        about=compared.excerpt.details,
        names=covering,
        a=a,
        b=b,
        kinds=kinds,
    )


def _pair(names: list[str]) -> tuple[str | None, str | None]:
    """The runs that the address names, or else the last two."""
    before, last = [None, None, *names][-2:]
    return request.args.get("a") or before or last, request.args.get("b") or last
