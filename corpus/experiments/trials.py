"""Trials of an experiment, and their means with confidence intervals and tests against the baseline."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean, variance
from typing import Any, NamedTuple

from corpus.records.rows import Rows

NO_AUX = "none"
Cell = tuple[tuple[str, Any], ...]


@dataclass(frozen=True)
class Trial:
    """One seed of one cell of a grid. `model` is the folder of its saved model."""

    cell: dict[str, Any]
    seed: int
    metrics: dict[str, Any]
    curve: list[dict[str, float]] = field(default_factory=list)
    model: str | None = None


class Estimate(NamedTuple):
    """`margin` is half the 95% interval, and `p` is against the baseline. Both need two seeds."""

    mean: float
    margin: float | None
    p: float | None

    def __str__(self) -> str:
        margin = "" if self.margin is None else f" ±{self.margin:.2f}"
        p = "" if self.p is None else " p<0.001" if self.p < 0.001 else f" p={self.p:.3f}"
        return f"{self.mean:.2f}{margin}{p}"


def by_cell(trials: Iterable[Trial]) -> dict[Cell, list[Trial]]:
    cells: dict[Cell, list[Trial]] = {}
    for trial in trials:
        cells.setdefault(tuple(trial.cell.items()), []).append(trial)
    return cells


def mean_curve(trials: Sequence[Trial], measure: str) -> list[float]:
    """Average the trials' curves over the epochs that every one of them reached."""
    return [fmean(row[measure] for row in rows) for rows in zip(*(t.curve for t in trials), strict=False)]


def summarise(trials: Sequence[Trial], readable: bool = False) -> Rows:
    """A row per cell. Its baseline is the same cell with no auxiliary task.

    Each measure has three columns (mean, `_ci95`, `_p`), or one of text if `readable`.
    """
    cells = by_cell(trials)
    keys = list(dict.fromkeys(key for trial in trials for key in trial.cell))
    measures = list(dict.fromkeys(name for trial in trials for name in _numbers(trial)))
    rows = []
    for cell, members in cells.items():
        baseline = tuple((key, NO_AUX if key == "aux" else value) for key, value in cell)
        others = [] if baseline == cell else cells.get(baseline, [])
        row = [*map(dict(cell).get, keys), len(members)]
        for measure in measures:
            values = _values(members, measure)
            found = estimate(values, _values(others, measure)) if values else None
            row += [found and str(found)] if readable else found or [None] * 3
        rows.append(row)
    suffixes = [""] if readable else ["", "_ci95", "_p"]
    return Rows([*keys, "seeds", *(measure + suffix for measure in measures for suffix in suffixes)], rows)


def estimate(values: Sequence[float], baseline: Sequence[float] = ()) -> Estimate:
    """Student's interval, and Welch's two-sided test."""
    if len(values) < 2:
        return Estimate(values[0], None, None)
    from scipy.special import stdtr, stdtrit

    mean, error = fmean(values), variance(values) / len(values)
    margin = float(stdtrit(len(values) - 1, 0.975)) * math.sqrt(error)
    if len(baseline) < 2 or error + (other := variance(baseline) / len(baseline)) == 0:
        return Estimate(mean, margin, None)
    freedom = (error + other) ** 2 / (error**2 / (len(values) - 1) + other**2 / (len(baseline) - 1))
    t = abs(mean - fmean(baseline)) / math.sqrt(error + other)
    return Estimate(mean, margin, 2 * float(stdtr(freedom, -t)))


def _numbers(trial: Trial) -> dict[str, float]:
    return {name: value for name, value in trial.metrics.items() if type(value) in (int, float)}


def _values(trials: Sequence[Trial], measure: str) -> list[float]:
    return [numbers[measure] for numbers in map(_numbers, trials) if measure in numbers]
