"""Runs: the list, and two of them side by side on one passage."""

from flask import Blueprint, abort, render_template, request

from corpus.errors import EmphoraError
from corpus.web.context import db, library, page_number

pages = Blueprint("runs", __name__)

_PASSAGES_A_PAGE = 100


@pages.get("/runs")
def runs() -> str:
    every = db().sql("select * from runs order by run_id").dicts()
    names = [run["name"] for run in every if run["kind"] in ("alignment", "label")]
    a, b = _pair(names)
    page, named = page_number(), request.args.get("named", "").strip()
    listing = (
        db()
        .library(run=a)
        .listing(
            "passages", named=named, also_in=b, limit=_PASSAGES_A_PAGE, offset=(page - 1) * _PASSAGES_A_PAGE
        )
    )
    pages = -(-listing.total // _PASSAGES_A_PAGE)
    return render_template(
        "runs.html", runs=every, names=names, a=a, b=b, passages=listing.rows, page=page, pages=pages
    )


@pages.get("/passages/<int:passage_id>/runs")
def compare(passage_id: int) -> str:
    covering = library().runs_covering(passage_id)
    a, b = _pair(covering)
    if not covering:
        abort(404, f"There is no passage {passage_id}.")
    if a is None or b is None:
        raise EmphoraError("This passage is in one run only. `emphora label --name NAME` makes another.")
    compared = library().side_by_side(passage_id, a, b, page=page_number())
    return render_template(
        "compare.html",
        compared=compared,
        about=compared.excerpt.details,
        names=covering,
        a=a,
        b=b,
    )


@pages.get("/parts/passages/<int:passage_id>/differences")
def differences(passage_id: int) -> str:
    """Count what differs in a whole passage, which may be many times as long as a page of it."""
    kinds = library().differences(passage_id, request.args.get("a", ""), request.args.get("b", ""))
    return render_template("differences.html", kinds=kinds)


def _pair(names: list[str]) -> tuple[str | None, str | None]:
    """Choose two different runs: those that the address names, or else the latest. One may be lacking."""

    def latest(but: str | None) -> str | None:
        return next((name for name in reversed(names) if name != but), None)

    a = request.args.get("a")
    b = request.args.get("b") or latest(but=a)
    return a if a and a != b else latest(but=b), b
