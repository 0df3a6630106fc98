"""What differs between two runs, over the passages that both cover."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeVar

from corpus.db.comparing import ComparedWord, ShownRuns, count_relabelled, read_shown, read_words
from corpus.db.connection import Connection, reading, show_run
from corpus.labels.agreement import cohen_kappa
from corpus.labels.scores import score_of
from corpus.text.diff import equal_runs

_LEAST_SHIFT_S = 0.0005
_MEASURES_SHOWN = 3


class Comparable(Protocol):
    @property
    def lowercase(self) -> str: ...
    @property
    def start_s(self) -> float | None: ...
    @property
    def end_s(self) -> float | None: ...


W = TypeVar("W", bound=Comparable)


class ChangedWord(NamedTuple):
    change: str
    book: str
    passage: str
    position: int
    word: str
    a: str
    b: str


@dataclass
class Changes:
    """From run A to run B. A word has two boundaries; the mean shift is over those that moved.

    `measures_changed` counts words, and only where A or B is a measure run. `kappa` is Cohen's, for
    `emphatic` in the words that are aligned and labelled in both.
    """

    passages_compared: int = 0
    passages_only_in_a: int = 0
    passages_only_in_b: int = 0
    words_compared: int = 0
    words_only_in_a: int = 0
    words_only_in_b: int = 0
    labels_changed: int = 0
    became_emphatic: int = 0
    no_longer_emphatic: int = 0
    levels_changed: int = 0
    statuses_changed: int = 0
    boundaries_moved: int = 0
    mean_shift_ms: float = 0
    measures_changed: int = 0
    kappa: float | None = None


@dataclass
class RunDiff:
    """How two runs differ.

    `parameters` has those that differ, each with its value in A and in B. `changes` has counts such as
    `labels_changed` and `boundaries_moved`, and `examples` some of the words that changed.
    """

    parameters: dict[str, tuple[Any, Any]]
    changes: Changes
    examples: list[ChangedWord]


@dataclass
class _Examples:
    """The first changes of label, status and measures, the largest shifts, and counts of label pairs."""

    wanted: int
    pairs: Counter[tuple[bool, bool]] = field(default_factory=Counter)
    labels: list[ChangedWord] = field(default_factory=list)
    statuses: list[ChangedWord] = field(default_factory=list)
    measures: list[ChangedWord] = field(default_factory=list)
    shifts: list[tuple[float, ChangedWord]] = field(default_factory=list)


def diff_runs(connection: Connection, a: str, b: str, examples: int = 5) -> RunDiff:
    with reading(connection):
        (recipe_a, in_a), (recipe_b, in_b) = _side(connection, a), _side(connection, b)
        pairs = [(shown, in_b[passage]) for passage, shown in in_a.items() if passage in in_b]
        changes = Changes(len(pairs), len(in_a) - len(pairs), len(in_b) - len(pairs))
        found, relabelled = _Examples(examples), count_relabelled(connection, pairs)
        measured = "measure" in (recipe_a["kind"], recipe_b["kind"])
        for pair in pairs:
            words, gained, lost, levels, kept, aligned = relabelled.get(pair[0].alignment, (None, *[0] * 5))
            remeasured = measured and len({(side.alignment, side.measure_run) for side in pair}) > 1
            if words is None or remeasured or (gained + lost and len(found.labels) < examples):
                same = _compare_words(connection, *pair, changes, found)
                if remeasured:
                    _compare_measures(connection, pair, same, changes, found)
            else:
                changes.words_compared += words
                changes.became_emphatic += gained
                changes.no_longer_emphatic += lost
                changes.levels_changed += levels
                found.pairs.update(
                    {
                        (False, True): gained,
                        (True, False): lost,
                        (True, True): kept,
                        (False, False): aligned - gained - lost - kept,
                    }
                )
    changes.labels_changed = changes.became_emphatic + changes.no_longer_emphatic
    kappa = cohen_kappa(found.pairs)
    changes.kappa = kappa and round(kappa, 3)
    changes.mean_shift_ms = round(changes.mean_shift_ms, 1)
    values = {name: (recipe_a.get(name), recipe_b.get(name)) for name in sorted(recipe_a | recipe_b)}
    return RunDiff(
        {name: pair for name, pair in values.items() if pair[0] != pair[1]},
        changes,
        [
            *found.labels,
            *found.statuses,
            *found.measures,
            *(example for _, example in sorted(found.shifts, reverse=True)),
        ],
    )


def _side(connection: Connection, name: str) -> tuple[dict[str, Any], dict[int, ShownRuns]]:
    show_run(connection, name)
    [(kind, parent, parameters)] = connection.execute(
        "select kind, parent, parameters from runs where name = %s", [name]
    )
    return parameters | {"kind": kind, "parent": parent}, read_shown(connection)


def _compare_words(
    connection: Connection, in_a: ShownRuns, in_b: ShownRuns, changes: Changes, found: _Examples
) -> list[tuple[ComparedWord, ComparedWord]]:
    words_a, words_b = read_words(connection, in_a), read_words(connection, in_b)
    pairs = list(same_words(words_a, words_b))
    changes.words_compared += len(pairs)
    changes.words_only_in_a += len(words_a) - len(pairs)
    changes.words_only_in_b += len(words_b) - len(pairs)

    def example(change: str, a: ComparedWord, b: ComparedWord) -> ChangedWord:
        return ChangedWord(change, in_a.book, in_a.passage, a.position, a.word, _describe(a), _describe(b))

    for a, b in pairs:
        changes.levels_changed += a.level != b.level
        if a.status == b.status == "aligned" and in_a.label_run and in_b.label_run:
            found.pairs[bool(a.emphatic), bool(b.emphatic)] += 1
        if bool(a.emphatic) != bool(b.emphatic):
            changes.became_emphatic += bool(b.emphatic)
            changes.no_longer_emphatic += bool(a.emphatic)
            if len(found.labels) < found.wanted:
                found.labels.append(example("label", a, b))
        if a.status != b.status:
            changes.statuses_changed += 1
            if len(found.statuses) < found.wanted:
                found.statuses.append(example("status", a, b))
        moved = shifts(a, b)
        for shift in moved:
            changes.boundaries_moved += 1
            changes.mean_shift_ms += (shift * 1000 - changes.mean_shift_ms) / changes.boundaries_moved
        if moved:
            keep = heapq.heappush if len(found.shifts) < found.wanted else heapq.heappushpop
            keep(found.shifts, (max(moved), example("boundary", a, b)))
    return pairs


def _compare_measures(
    connection: Connection,
    sides: tuple[ShownRuns, ShownRuns],
    pairs: list[tuple[ComparedWord, ComparedWord]],
    changes: Changes,
    found: _Examples,
) -> None:
    import numpy as np

    from corpus.db.block_measures import measures_by_position
    from corpus.prosody.features import NAMES

    a, b = (
        measures_by_position(connection, side.alignment, side.measure_run)[
            [pair[nth].position - 1 for pair in pairs]
        ]
        for nth, side in enumerate(sides)
    )
    differ = (a != b) & ~(np.isnan(a) & np.isnan(b))
    changed = np.flatnonzero(differ.any(axis=1))
    changes.measures_changed += len(changed)
    for row in changed[: found.wanted - len(found.measures)]:
        columns, word = np.flatnonzero(differ[row])[:_MEASURES_SHOWN], pairs[row][0]
        texts = (
            ", ".join(f"{NAMES[c]} {each[row, c]:g}".replace(" nan", " none") for c in columns)
            for each in (a, b)
        )
        found.measures.append(
            ChangedWord("measures", sides[0].book, sides[0].passage, word.position, word.word, *texts)
        )


def same_words(a: Sequence[W], b: Sequence[W]) -> Iterator[tuple[W, W]]:
    """Pair the words that two runs share. The runs may have read different texts."""
    texts = [word.lowercase for word in a], [word.lowercase for word in b]
    if texts[0] == texts[1]:
        yield from zip(a, b, strict=True)
        return
    for start_a, start_b, size in equal_runs(*texts):
        yield from zip(a[start_a : start_a + size], b[start_b : start_b + size], strict=True)


def shifts(a: Comparable, b: Comparable) -> list[float]:
    times = (a.start_s, b.start_s), (a.end_s, b.end_s)
    return [abs(x - y) for x, y in times if x is not None and y is not None and abs(x - y) > _LEAST_SHIFT_S]


def _describe(word: ComparedWord) -> str:
    if word.start_s is None:
        return word.status
    score = score_of(word.level, word.prominence)
    label = f"{score}{', emphatic' if word.emphatic else ''}" if score else word.status
    return f"{word.start_s:.3f}-{word.end_s:.3f} s, {label}"
