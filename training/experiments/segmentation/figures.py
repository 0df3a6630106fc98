"""The paper's three figures: F by text source, F by knowledge source, and feature usage."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from training.experiments.segmentation.genres import REFERENCE

# Okabe and Ito's, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#000000", "#e69f00", "#56b4e9")
_MARKERS = "os^Dv"


@contextmanager
def _drawing(path: Path, measure: str) -> Iterator[Axes]:
    """Yield the axes of a figure, and save it without a date, so that equal trials give equal files."""
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "emphora", "axes.axisbelow": True}):
        figure = Figure(figsize=(8.5, 4), layout="constrained")
        axes = figure.subplots()
        yield axes
        axes.set_ylabel(measure)
        axes.grid(axis="y", alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(loc="outside right center", frameon=False)
        figure.savefig(path, metadata={"Date": None})


def plot_scores(f: Mapping[tuple[str, str], Mapping[str, float]], systems: Sequence[str], path: Path) -> None:
    """Plot F by system, with a line for each genre and transcript. Recognised transcripts are dashed."""
    shown = [system for system in systems if any(system in own for own in f.values())]
    genres = list(dict.fromkeys(genre for genre, _ in f))
    with _drawing(path, "F (%)") as axes:
        for (genre, transcript), own in f.items():
            place, is_reference = genres.index(genre), transcript == REFERENCE
            axes.plot(
                [own.get(system, np.nan) for system in shown],
                "-" if is_reference else "--",
                color=_COLOURS[place % len(_COLOURS)],
                marker=_MARKERS[place % len(_MARKERS)],
                fillstyle="full" if is_reference else "none",
                label=genre if is_reference else f"{genre}, {transcript}",
            )
        axes.set_xticks(range(len(shown)), shown)


def plot_usage(usage: Mapping[str, Mapping[str, float]], path: Path) -> None:
    """Plot how much the trees use each group of features, with a bar for each genre."""
    groups, width = list(next(iter(usage.values()))), 0.8 / len(usage)
    with _drawing(path, "usage (%)") as axes:
        for place, (genre, shares) in enumerate(usage.items()):
            at = np.arange(len(groups)) + (place - (len(usage) - 1) / 2) * width
            axes.bar(at, list(shares.values()), width, color=_COLOURS[place % len(_COLOURS)], label=genre)
        axes.set_xticks(range(len(groups)), groups)
