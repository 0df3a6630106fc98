"""Contours and vowels of a search's hits, drawn one by one so that each can be played."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from flask import Blueprint, render_template, request

from corpus import limits
from corpus.datasets.from_search import SavableSearch
from corpus.errors import EmphoraError
from corpus.search.hits import Hit
from corpus.web import plots
from corpus.web.context import db, library, whole_number
from corpus.web.search import asked_search

pages = Blueprint("hit_plots", __name__)

_LIMIT_S = 30


@pages.get("/parts/<any(contours, vowels):plot>")
def figure(plot: str) -> str:
    """Draw the hits from the number `first` on. It reads whole recordings, so their length is bounded."""
    search, offset = asked_search(_LIMIT_S), (whole_number("first") or 1) - 1
    found = list(search.hits(limits.DRAWN_HITS.most + 1, offset))
    hits = library().first_within(found[: limits.DRAWN_HITS.most], limits.DRAWN_RECORDINGS.most * 60)
    by = [request.args["by"]] if request.args.get("by") else []
    try:
        drawn = (_contours if plot == "contours" else _vowels)(search, hits, offset, by)
    except EmphoraError as error:  # the next hits may be fit to draw, so the way to them stays
        drawn = {"problem": str(error)}
    return render_template(
        f"{plot}.html",
        hits={hit.id: hit for hit in hits},
        first=offset + 1,
        more=len(found) > len(hits),
        limits=limits,
        **drawn,
    )


def _contours(search: SavableSearch, hits: Sequence[Hit], offset: int, by: list[str]) -> dict[str, Any]:
    per_word = bool(request.args.get("words"))
    contours = db().contours(search, per_word=per_word, limit=len(hits), offset=offset, jobs=1)
    means = defaultdict(list)
    for mean in contours.means(by).dicts():
        pitch = math.nan if mean["pitch_st"] is None else mean["pitch_st"]
        means[mean["group"]].append((mean["normalised_time"], pitch))
    lines = [line for line in contours.lines(by) if not math.isnan(line.pitch_st[0])]
    x = plots.Axis(0, math.ceil(max((line.times[-1] for line in lines), default=1)), [])
    y = plots.axis(pitch for line in lines for pitch in line.pitch_st)
    return {
        "x": x,
        "y": y,
        "marks": lines,
        "paths": {
            line.hit_id: plots.line(zip(line.times, line.pitch_st, strict=True), x, y) for line in lines
        },
        "means": {group: plots.line(points, x, y) for group, points in means.items()},
    }


def _vowels(search: SavableSearch, hits: Sequence[Hit], offset: int, by: list[str]) -> dict[str, Any]:
    stress = 1 if request.args.get("stressed") else None
    points, unit = db().vowels(search, stress=stress, limit=len(hits), offset=offset).points(by)
    groups = sorted({point.group for point in points})
    limits.PLOTTED_GROUPS.check(len(groups), "the plot")
    return {
        "x": plots.axis_of_most(point.f2 for point in points),
        "y": plots.axis_of_most(point.f1 for point in points),
        "marks": points,
        "groups": groups,
        "unit": unit,
    }
