"""The boundaries of an alignment, and how they are moved without crossing."""

from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpus.align.segments import clear_of_words, retimed, segments_of
from corpus.records.timing import AlignedWord, Alignment, Status
from corpus.support.compiled import Doubles, Flags, Ints

Indexes = NDArray[np.intp]

SAME_S = 0.0005
SHORTEST_S = 0.005


class Kind(IntEnum):
    """People follow other conventions at each kind of boundary, so each is learnt and judged apart."""

    AFTER_PAUSE = 0
    BEFORE_PAUSE = 1
    BETWEEN_WORDS = 2
    WITHIN_WORDS = 3


class Edges(NamedTuple):
    """An alignment's segments in order of time. Segment i has edge 2i, its start, and edge 2i + 1, its end.

    A boundary is two edges that touch, or one beside a pause, which is then both its first and its last.
    Only the boundaries that may be moved are listed.
    """

    order: Indexes  # by segment: its place in the text's order
    words: Ints
    manners: Ints
    ipa: list[str]
    times: Doubles  # by edge
    outer: Flags  # whether it is also its word's
    joined: Flags  # whether it is an end that touches the next start
    firsts: Indexes  # by boundary
    lasts: Indexes
    kinds: Indexes


def edges_of(words: Sequence[AlignedWord]) -> Edges:
    """List the boundaries of aligned words, except where they overlap other words."""
    segments, ipa = segments_of(words)
    order = np.argsort(segments.starts, kind="stable")
    owners, starts, ends = segments.words[order], segments.starts[order], segments.ends[order]
    times = _interleaved(starts, ends)
    outer = (
        _interleaved(np.diff(segments.words, prepend=-1)[order], np.diff(segments.words, append=-1)[order])
        != 0
    )
    gaps = np.diff(starts, append=np.inf) - (ends - starts)
    joined = _interleaved(np.zeros(len(order), bool), abs(gaps) < SAME_S)
    overlaps = (gaps < -SAME_S) | (starts < np.maximum.accumulate(np.append(-np.inf, ends))[:-1] - SAME_S)
    trusted = np.array([word.status == Status.ALIGNED for word in words])[owners]
    sound = ~np.isin(owners, owners[overlaps | (ends - starts < SHORTEST_S)])
    firsts = np.flatnonzero(~np.roll(joined, 1))
    lasts = firsts + joined[firsts]
    at_pause = np.where(firsts % 2, Kind.BEFORE_PAUSE, Kind.AFTER_PAUSE)
    kinds = np.where(
        firsts == lasts, at_pause, np.where(outer[firsts], Kind.BETWEEN_WORDS, Kind.WITHIN_WORDS)
    )
    free = sound[firsts // 2] & sound[lasts // 2] & (trusted[firsts // 2] | trusted[lasts // 2])
    phones = segments.manners[order], [ipa[index] for index in order]
    return Edges(order, owners, *phones, times, outer, joined, firsts[free], lasts[free], kinds[free])


def times_of(edges: Edges, words: Sequence[AlignedWord]) -> Doubles:
    """Return the time of each edge in another timing of the same words and phones."""
    segments, _ = segments_of(words)
    return _interleaved(segments.starts[edges.order], segments.ends[edges.order])


def moved(alignment: Alignment, edges: Edges, shifts: Doubles, given: Doubles) -> Alignment:
    """Shift each boundary by so many seconds, but put each edge whose time is `given`, and not NaN, there.

    Where edges would cross, they give way as little as they can: first those within words, and last those
    that were given or may not be moved.
    """
    from scipy.optimize import isotonic_regression

    if not len(edges.times):
        return alignment
    given, ends = given.copy(), np.flatnonzero(edges.joined)
    for one, other in ((ends, ends + 1), (ends + 1, ends)):
        given[one] = np.where(np.isnan(given[one]), given[other], given[one])
    wanted, fixed = edges.times.copy(), np.ones(len(edges.times), bool)
    for side in (edges.firsts, edges.lasts):
        wanted[side] = np.where(shifts, (edges.times[edges.firsts] + shifts).round(3), edges.times[side])
        fixed[side] = False
    latest_s = max(alignment.duration_s, edges.times.max())
    wanted = np.where(np.isnan(given), wanted, given)
    weights = np.where(fixed | ~np.isnan(given), 1e6, 1.0) * np.where(edges.outer, 1e3, 1.0)
    # Less the room that must lie before each, the edges have only to be in order.
    least = np.minimum(np.diff(edges.times), np.resize([SHORTEST_S, 0], len(wanted) - 1))
    room = np.append(0, np.cumsum(least))
    ordered = isotonic_regression(wanted - room, weights=weights).x.clip(
        min(0, edges.times[0]), latest_s - room[-1]
    )
    times = np.where(abs(ordered + room - wanted) < 1e-6, wanted, (ordered + room).round(4))
    touching = ends[abs(times[ends + 1] - times[ends]) < SAME_S]
    times[touching + 1] = times[touching]
    starts, stops = np.empty((2, len(edges.order)))
    starts[edges.order], stops[edges.order] = times[::2], times[1::2]
    unmatched = clear_of_words(alignment.unmatched, starts, stops)
    return replace(alignment, words=retimed(alignment.words, starts, stops), unmatched=unmatched)


def _interleaved(starts: NDArray[np.generic], ends: NDArray[np.generic]) -> NDArray[Any]:
    return np.column_stack([starts, ends]).ravel()
