"""The geometry of the plots. Templates draw them as SVG, in the colours of the page."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from corpus.records.timing import Span

# Paths are drawn in a box of this side, which is stretched to fit.
BOX = 1000
_LEAST_PITCH_RANGE = 2  # an octave, so that a flat voice looks flat
_HEADROOM = 1.4


class Axis(NamedTuple):
    low: float
    high: float
    ticks: list[float]

    def share(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)

    def nearest(self, value: float) -> float:
        return min(max(value, self.low), self.high)


class Chart(NamedTuple):
    title: str
    x: Axis
    y: Axis
    paths: dict[str, str]
    ends: dict[str, tuple[int, float]]  # marked with a dot, which is all that shows of a single epoch


class Contour(NamedTuple):
    path: str
    low_hz: int
    high_hz: int


def axis(values: Iterable[float], least_step: float = 0) -> Axis:
    """Choose round ticks that take in all the values."""
    finite = [value for value in values if math.isfinite(value)] or [0]
    low, high = min(finite), max(finite)
    rough = max((high - low or abs(high) or 1) / 5, least_step)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.999)
    first = math.floor(low / step)
    ticks = [round(step * index, 12) for index in range(first, max(math.ceil(high / step), first + 1) + 1)]
    return Axis(ticks[0], ticks[-1], ticks)


def axis_of_most(values: Iterable[float]) -> Axis:
    """Choose an axis without the hundredth of the values at each end, so that strays squeeze nothing."""
    ordered = sorted(values)
    stray = len(ordered) // 100
    return axis(ordered[stray : len(ordered) - stray])


def line(points: Iterable[tuple[float, float]], x: Axis, y: Axis) -> str:
    """Draw a line that breaks where a value is not a number. A lone point shows as a dot."""
    steps, drawing = [], False
    for across, up in points:
        if math.isfinite(up):
            place = f"{x.share(across) * BOX:.2f} {(1 - y.share(up)) * BOX:.0f}"
            steps.append(f"L{place}" if drawing else f"M{place}h0")
        drawing = math.isfinite(up)
    return "".join(steps)


def chart(title: str, curves: Mapping[str, Sequence[float]]) -> Chart:
    """Chart curves that have a value for each epoch."""
    x = axis([1, max(2, *map(len, curves.values()))], least_step=1)
    y = axis(value for curve in curves.values() for value in curve)
    paths = {name: line(enumerate(curve, 1), x, y) for name, curve in curves.items()}
    return Chart(title, x, y, paths, {name: (len(curve), curve[-1]) for name, curve in curves.items()})


def columns(heights: Sequence[float], top: float) -> str:
    """Draw a histogram whose full height stands for `top`."""
    width = BOX / len(heights)
    return "".join(
        f"M{index * width:.0f} {BOX}v{-height / top * BOX:.0f}h{width * 0.8:.0f}V{BOX}z"
        for index, height in enumerate(heights)
        if height
    )


def top_share(histograms: Iterable[Sequence[int]]) -> float:
    """Return the greatest share of its histogram that any column has, or 0 if all are empty."""
    return max((max(counts) / sum(counts) for counts in histograms if any(counts)), default=0)


def formant_dots(
    times: Sequence[float], formants: Sequence[Sequence[float]], span: Span, top_hz: float
) -> str:
    """Draw a dot for each formant at each time."""
    x, y = Axis(*span, []), Axis(0, top_hz, [])
    points = ((time, hertz) for time, each in zip(times, formants, strict=True) for hertz in each)
    return "".join(line([point], x, y) for point in points)


def contour(times: Sequence[float], hertz: Sequence[float], span: Span) -> Contour | None:
    """Draw pitch on a logarithmic scale, as it is heard. Return None if nothing is voiced."""
    voiced = sorted(value for value in hertz if value > 0)
    if not voiced:
        return None
    # A few stray frames, an octave out, must not flatten the rest.
    stray = len(voiced) // 20
    low, high = max(voiced[0], voiced[stray] / _HEADROOM), min(voiced[-1], voiced[-1 - stray] * _HEADROOM)
    widening = math.sqrt(max(_LEAST_PITCH_RANGE * low / high, 1))
    low, high = max(math.floor(low / widening / 10), 1) * 10, math.ceil(high * widening / 10) * 10
    points = zip(
        times, (math.log(value) if low <= value <= high else math.nan for value in hertz), strict=True
    )
    return Contour(line(points, Axis(*span, []), Axis(math.log(low), math.log(high), [])), low, high)
