"""Figures of contours and vowels, fit for print: they read in grey, and their text can be edited."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpus import limits
from corpus.errors import UsageError
from corpus.support.atomic import whole_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from matplotlib.typing import LineStyleType

Floats = NDArray[np.float64]

SUFFIXES = (".pdf", ".svg", ".png")
# Okabe and Ito's colours, which the colour-blind can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_DASHES: "tuple[LineStyleType, ...]" = ("-", "--", "-.", ":")
_STYLE = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "emphora",
    "text.parse_math": False,
    "savefig.dpi": 300,
}


class Band(NamedTuple):
    """A mean at each point, and the half-width of its interval, which is NaN where there is none."""

    mean: Floats
    margin: Floats


def check_plot_name(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise UsageError(f"{path}: end the figure's name with {', '.join(SUFFIXES)}, which sets its format")


def draw_contours(
    path: Path,
    times: Floats,
    panels: Mapping[str, Mapping[str, Band]],
    title: str,
    note: str,
    words: Sequence[str] = (),
) -> None:
    """Draw a panel for each quantity, with a line for each group. Each of `words` spans one unit of time."""
    with _figure(path, 6.5, 4.6) as figure:
        upper, lower = figure.subplots(2, sharex=True, height_ratios=[3, 2])
        for axes, (quantity, bands) in zip((upper, lower), panels.items(), strict=True):
            for band, colour, dash in zip(bands.values(), cycle(_COLOURS), cycle(_DASHES)):
                axes.fill_between(
                    times, band.mean - band.margin, band.mean + band.margin, color=colour, alpha=0.18, lw=0
                )
                axes.plot(times, band.mean, color=colour, linestyle=dash, linewidth=1.5)
            axes.set_ylabel(quantity)
            axes.vlines(
                range(1, len(words)), 0, 1, "0.8", linewidth=0.6, transform=axes.get_xaxis_transform()
            )
        lower.set(xlabel=f"Normalised time\n{note}", xlim=(0, len(words) or 1))
        if words:
            lower.set_xticks(np.arange(len(words)) + 0.5, words)
            for axes in (upper, lower):
                axes.tick_params(axis="x", length=0)
        figure.legend(upper.lines, next(iter(panels.values())), title=title, loc="outside right upper")


def draw_vowels(path: Path, groups: Mapping[str, Mapping[str, Floats]], title: str, unit: str) -> None:
    """Draw each group's vowels, given as [token, (F1, F2)]: the mean, and an ellipse of the spread."""
    from matplotlib.lines import Line2D

    limits.PLOTTED_GROUPS.check(len(groups), "--by")
    turn = np.linspace(0, 2 * np.pi, 90)
    with _figure(path, 6.5, 4.8) as figure:
        axes, keys = figure.subplots(), []
        for vowels, colour, dash in zip(groups.values(), cycle(_COLOURS), cycle(_DASHES)):
            keys.append(Line2D([], [], color=colour, linestyle=dash))
            for vowel, tokens in vowels.items():
                f1, f2 = mean = tokens.mean(axis=0)
                axes.plot(f2, f1, alpha=0)  # text alone does not widen the axes
                axes.text(f2, f1, vowel, color=colour, ha="center", va="center", fontsize=12, zorder=3)
                if len(tokens) > 2:
                    variances, directions = np.linalg.eigh(np.cov(tokens.T))
                    ring = (
                        mean + (np.sqrt(variances.clip(0)) * np.c_[np.cos(turn), np.sin(turn)]) @ directions.T
                    )
                    axes.plot(ring[:, 1], ring[:, 0], color=colour, linestyle=dash, linewidth=0.7, alpha=0.6)
        axes.set(xlabel=f"F2 ({unit})\nMeans, with ellipses of one standard deviation", ylabel=f"F1 ({unit})")
        axes.invert_xaxis()
        axes.invert_yaxis()
        figure.legend(keys, groups, title=title, loc="outside right upper")


@contextmanager
def _figure(path: Path, width: float, height: float) -> "Iterator[Figure]":
    import matplotlib
    from matplotlib.figure import Figure

    check_plot_name(path)
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        with whole_file(path) as draft:
            figure.savefig(draft, format=path.suffix[1:].lower())
