"""How far raters agree with one another, beyond chance, and how well a score tells their answers apart."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

_Answer = TypeVar("_Answer", bound=Hashable)


def cohen_kappa(pairs: Mapping[tuple[_Answer, _Answer], int]) -> float | None:
    """Return Cohen's kappa, given how often each pair of answers was given. None if chance explains all."""
    first, second = Counter[Hashable](), Counter[Hashable]()
    for (a, b), count in pairs.items():
        first[a] += count
        second[b] += count
    if not (total := first.total()):
        return None
    observed = sum(count for (a, b), count in pairs.items() if a == b) / total
    return _beyond_chance(observed, sum(first[each] * second[each] for each in first) / total**2)


def fleiss_kappa(items: Iterable[Sequence[Hashable]]) -> tuple[float | None, float | None]:
    """Return the share of pairs of answers that agree, and Fleiss' kappa, given each item's answers.

    Items may have different numbers of answers, at least two. Each item weighs the same.
    """
    shares: dict[Hashable, float] = {}
    agreeing, total = 0.0, 0
    for answers in items:
        size, counts = len(answers), Counter(answers)
        agreeing += sum(count * (count - 1) for count in counts.values()) / (size * (size - 1))
        total += 1
        for answer, count in counts.items():
            shares[answer] = shares.get(answer, 0) + count / size
    if not total:
        return None, None
    observed = agreeing / total
    return observed, _beyond_chance(observed, sum((share / total) ** 2 for share in shares.values()))


def area_under_curve(answers: ArrayLike, scores: ArrayLike) -> float | None:
    """Return the chance that a yes outscores a no, with ties as halves. None unless there are both."""
    yes, values = np.asarray(answers, bool), np.asarray(scores, np.float64)
    if yes.all() or not yes.any():
        return None
    others = np.sort(values[~yes])
    beaten = np.searchsorted(others, values[yes], "left") + np.searchsorted(others, values[yes], "right")
    return float(beaten.mean() / 2 / len(others))


def _beyond_chance(observed: float, expected: float) -> float | None:
    return (observed - expected) / (1 - expected) if expected < 1 - 1e-12 else None
