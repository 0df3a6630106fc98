"""Search: patterns and SQL, as a concordance, a download or a dataset."""

import io
import tempfile
from typing import Any

from flask import Blueprint, Response, render_template, request, send_file
from flask.typing import ResponseReturnValue

from corpus.datasets.from_search import SavableSearch
from corpus.errors import EmphoraError
from corpus.records.cells import write_csv
from corpus.records.rows import Rows
from corpus.search.hits import COLUMNS
from corpus.web.context import chosen_run, db, library, page_number

pages = Blueprint("search", __name__)

_HITS_A_PAGE = 50
_PAGE_LIMIT_S = 10
_WHOLE_RESULT_LIMIT_S = 120
_FILTERS = ("book", "passage", "speaker", "genre")


@pages.get("/search")
def search() -> ResponseReturnValue:
    found: dict[str, Any] = {}
    try:
        if request.args.get("sql", "").strip():
            found = _page_of_rows((page_number() - 1) * _HITS_A_PAGE)
        elif request.args.get("pattern", "").strip():
            found = _page_of_hits((page_number() - 1) * _HITS_A_PAGE)
    except EmphoraError as error:
        found = {"problem": str(error)}
    page = render_template("search.html", filters=_FILTERS, page=page_number(), **found)
    return page, 400 if "problem" in found else 200


@pages.get("/parts/count")
def count() -> str:
    """Count the hits. That reads the whole corpus, so it is a request apart from the first page of hits."""
    return render_template("count.html", hits=_search(_PAGE_LIMIT_S).count())


@pages.get("/search.csv")
def download() -> Response:
    if "sql" in request.args:
        rows = db().restricted_sql(request.args["sql"], run=chosen_run(), seconds=_WHOLE_RESULT_LIMIT_S)
    else:
        rows = Rows(COLUMNS, (hit.row() for hit in _search(_WHOLE_RESULT_LIMIT_S).hits()))
    # Written out first, so that a query that fails midway gives an error and not half a file.
    text = io.TextIOWrapper(tempfile.TemporaryFile(), "utf-8-sig", newline="")  # noqa: SIM115
    try:
        write_csv(rows, text)
    except BaseException:
        text.close()
        raise
    text.seek(0)
    return send_file(text.detach(), "text/csv", as_attachment=True, download_name="search.csv")


@pages.post("/datasets")
def save() -> str:
    name, of = request.form.get("name", "").strip(), request.form.get("of", "sentences")
    if "sql" in request.args:
        dataset = db().create_dataset(
            name, request.args["sql"], of=of, run=chosen_run() or "", restricted_s=_WHOLE_RESULT_LIMIT_S
        )
    else:
        dataset = _search(_WHOLE_RESULT_LIMIT_S).save(name, of=of)
    return render_template("saved.html", dataset=dataset)


def _search(limit_s: float) -> SavableSearch:
    filters = {name: request.args.get(name, "").strip() or None for name in _FILTERS}
    return db().search(request.args.get("pattern", ""), run=chosen_run(), seconds=limit_s, **filters)


def _page_of_hits(offset: int) -> dict[str, Any]:
    found = _search(_PAGE_LIMIT_S)
    hits = list(found.hits(_HITS_A_PAGE + 1, offset))
    return {
        "lines": library().lines_of_hits(hits[:_HITS_A_PAGE]),
        "more": len(hits) > _HITS_A_PAGE,
        "unknown": [] if hits else found.unknown_filters(),
    }


def _page_of_rows(offset: int) -> dict[str, Any]:
    result = library().page_of_query(request.args["sql"], _HITS_A_PAGE + 1, offset, _PAGE_LIMIT_S)
    rows = list(result)
    shown = Rows(result.columns, rows[:_HITS_A_PAGE])
    return {
        "table": shown,
        "lines": library().lines_of_rows(shown),
        "more": len(rows) > _HITS_A_PAGE,
        "first": offset + 1,
    }
