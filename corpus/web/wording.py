"""Values as the pages show them."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from corpus.browse.excerpts import ShownSegment, ShownWord, scales_of
from corpus.labels.scores import Score
from corpus.records.cells import readable

_SHADES = 10


def lasting(seconds: float) -> str:
    if seconds >= 3600:
        return f"{seconds / 3600:,.1f} h"
    return f"{seconds / 60:.1f} min" if seconds >= 60 else f"{seconds:.1f} s"


def time_into(seconds: float) -> str:
    minutes, rest = divmod(max(int(seconds), 0), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def moment(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}"


def look(word: ShownWord) -> str:
    """Return the CSS classes of a word."""
    classes = f"s{_shade(score)}" if (score := word.score) else word.status
    flags = ("emphatic", word.emphatic), ("italic", word.print_emphasis), ("corrected", word.corrected)
    return " ".join([classes, *(name for name, holds in flags if holds)])


def _shade(score: Score) -> int:
    share = (score.value - score.scale.least) / (score.scale.most - score.scale.least)
    return min(int(share * _SHADES), _SHADES - 1)


def described(word: ShownWord) -> str:
    if word.start_s is None:
        return word.status
    label = word.score or word.status
    return f"{label}{', emphatic' if word.emphatic else ''}, {word.start_s:.3f} to {word.end_s:.3f} s"


def milliseconds(timed: ShownWord | ShownSegment) -> int:
    return round(((timed.end_s or 0) - (timed.start_s or 0)) * 1000)


def segment(each: ShownSegment) -> str:
    formants = enumerate((each.f1_hz, each.f2_hz, each.f3_hz), 1)
    measured = "".join(f", F{number} {hertz:.0f} Hz" for number, hertz in formants if hertz)
    return f"{each.symbol}, {milliseconds(each)} ms{measured}"


FILTERS: dict[str, Callable[..., Any]] = {
    "counted": counted,
    "described": described,
    "lasting": lasting,
    "look": look,
    "milliseconds": milliseconds,
    "moment": moment,
    "percent": "{:.1%}".format,
    "readable": readable,
    "scales": scales_of,
    "segment": segment,
    "thousands": "{:,}".format,
    "time_into": time_into,
}
