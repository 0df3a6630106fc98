"""Say what two versions of a dataset differ in."""

import json
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from corpus.datasets.dataset import Dataset
from corpus.datasets.earlier import selection_of
from corpus.datasets.splits import SHARES
from corpus.db.connection import reading
from corpus.db.examples import ExampleEntry, picked_content, read_entries
from corpus.records.examples import SPLITS, Example
from corpus.records.rows import Rows

# Any other field that both versions have counts as `other`.
_ASPECTS = {
    "text": ("text", "tokens", "spoken"),
    "times": ("start_s", "end_s", "starts", "ends"),
    "labels": ("labels",),
}
_COUNTED = ("unchanged", "added", "removed", "moved", "changed", *_ASPECTS, "other")
_PLACES = {"id", "split", "sentence_id", "position"}
_PAIRS_AT_ONCE = 1000

Pair = tuple[ExampleEntry | None, ExampleEntry | None]


@dataclass(frozen=True)
class DatasetDiff:
    """How version B differs from version A.

    `settings` has A's and B's value for each setting that differs. `splits` counts the sentences of each
    split, and `sentences` lists those that differ. One that was removed stands in A's split, and any other
    in B's. A `changed` one also counts under each of `text`, `times`, `labels` and `other` that applies.
    """

    a: str
    b: str
    settings: dict[str, tuple[Any, Any]]
    splits: Rows
    sentences: Rows

    @property
    def same(self) -> bool:
        """True if the versions have the same settings and the same sentences."""
        return not self.settings and not self.sentences.rows


def diff_datasets(a: Dataset, b: Dataset) -> DatasetDiff:
    counts: Counter[tuple[str, str]] = Counter()
    listed = []
    with reading(a.connection):
        settings = _differing(_settings(a), _settings(b))
        for split, changes, example in _compared(a, b):
            counts.update((split, change) for change in changes)
            if example:
                named = ", ".join(change for change in changes if change != "changed")
                listed.append((split, example["id"], named, example["text"]))
    listed.sort(key=lambda row: (SPLITS.index(row[0]), row[1]))
    splits = Rows(("split", *_COUNTED), [(s, *(counts[s, each] for each in _COUNTED)) for s in SPLITS])
    return DatasetDiff(str(a), str(b), settings, splits, Rows(("split", "id", "change", "text"), listed))


def _settings(version: Dataset) -> dict[str, Any]:
    selection, details = selection_of(version), version.details
    runs = defaultdict(list)
    for run in details["runs"]:
        runs[f"{run['kind']} runs"].append(run["name"])
    files = [f"{each['file']} ({each['sha256'][:8]})" for each in details["sources"] if "file" in each]
    credits = {
        f"{key}s": sorted({each[key] for each in details["sources"] if each.get(key)})
        for key in ("license", "source")
    }
    return {
        "holds": version.holds,
        "task": version.task,
        "split by": version.split_by,
        "shares": " ".join(f"{share:g}" for share in selection.shares or SHARES),
        "query": selection.query or None,
        "include unusable": bool(selection.include_unusable),
        "clips": version.clips and "{:g} to {:g} s".format(*version.clips),
        "annotator": details.get("annotator"),
        **{name: ", ".join(values) or None for name, values in {"files": files, **credits, **runs}.items()},
        "columns": version.fields,
    }


def _differing(a: dict[str, Any], b: dict[str, Any]) -> dict[str, tuple[Any, Any]]:
    """Keep the settings that differ. Of the columns, give each version those that the other lacks."""
    found = {name: (a.get(name), b.get(name)) for name in a | b if a.get(name) != b.get(name)}
    if found.pop("columns", None):
        only_a, only_b = (
            ", ".join(name for name, kind in own["columns"].items() if other["columns"].get(name) != kind)
            for own, other in ((a, b), (b, a))
        )
        found["extra columns"] = only_a or None, only_b or None
    return found


def _compared(a: Dataset, b: Dataset) -> Iterator[tuple[str, list[str], Example | None]]:
    """Yield each sentence's split and changes, and its content if it has any changes."""
    old, new = (read_entries(each.connection, each.id) for each in (a, b))
    pairs = (pair for key in old | new for pair in _paired(a, b, old.get(key, []), new.get(key, [])))
    while batch := list(islice(pairs, _PAIRS_AT_ONCE)):
        differing = []
        for before, after in batch:
            if before and after and (before.digest, before.repeated) == (after.digest, after.repeated):
                yield after.split, ["unchanged"], None
            else:
                differing.append((before, after))
        olds = _contents(a, [before for before, _ in differing if before])
        news = _contents(b, [after for _, after in differing if after])
        for before, after in differing:
            if before and after:
                was, now = olds[before], news[after]
                changes = _changes(was, now, before.repeated != after.repeated)
                yield after.split, changes or ["unchanged"], now if changes else None
            elif after:
                yield after.split, ["added"], news[after]
            elif before:
                yield before.split, ["removed"], olds[before]


def _contents(version: Dataset, entries: Sequence[ExampleEntry]) -> dict[ExampleEntry, Example]:
    lines = picked_content(version.connection, version.id, [entry.number for entry in entries])
    return dict(zip(entries, map(json.loads, lines), strict=True))


def _changes(was: Example, now: Example, other: bool) -> list[str]:
    # An id follows its sentence's place, which a change to an earlier sentence can shift.
    differing = {name for name in was.keys() & now.keys() if was[name] != now[name]} - _PLACES
    if "tokens" in differing:
        # A mended comma shifts every list, but leaves the words their times and labels.
        differing = {name for name in differing if _of_words(was, name) != _of_words(now, name)} | {"text"}
    aspects = [aspect for aspect, fields in _ASPECTS.items() if differing.intersection(fields)]
    aspects += ["other"] * (other or bool(differing.difference(*_ASPECTS.values())))
    return ["moved"] * (was["split"] != now["split"]) + ["changed"] * bool(aspects) + aspects


def _of_words(example: Example, name: str) -> Any:
    if not isinstance(values := example[name], list):
        return values
    return [value for value, is_word in zip(values, example["is_word"], strict=True) if is_word]


def _paired(a: Dataset, b: Dataset, old: list[ExampleEntry], new: list[ExampleEntry]) -> Iterator[Pair]:
    """Pair up one passage's sentences: by id, then by their times in the recording, then by their words.

    A passage whose text was edited has new ids for all its sentences. Clips have no ids of their own.
    """
    by_id = not (a.clips or b.clips)
    pairs, old, new = _matched(old, new, lambda entry: (by_id and entry.sentence_id) or entry.digest)
    if old and new and old[0].sentence_id and new[0].sentence_id:
        simultaneous = list(_simultaneous(_contents(a, old), _contents(b, new)))
        pairs += simultaneous
        taken_old, taken_new = {before for before, _ in simultaneous}, {after for _, after in simultaneous}
        old, new = [each for each in old if each not in taken_old], [e for e in new if e not in taken_new]
    for key in (lambda entry: (entry.split, entry.text_key), lambda entry: entry.text_key) if by_id else ():
        alike, old, new = _matched(old, new, key)
        pairs += alike
    yield from pairs
    yield from ((before, None) for before in old)
    yield from ((None, after) for after in new)


def _matched(
    old: list[ExampleEntry], new: list[ExampleEntry], key: Callable[[ExampleEntry], Hashable]
) -> tuple[list[Pair], list[ExampleEntry], list[ExampleEntry]]:
    """Return the pairs that have the same key, and what is left of each side."""
    waiting: defaultdict[Hashable, deque[ExampleEntry]] = defaultdict(deque)
    for entry in old:
        waiting[key(entry)].append(entry)
    pairs: list[Pair] = []
    left = []
    for entry in new:
        if queue := waiting.get(key(entry)):
            pairs.append((queue.popleft(), entry))
        else:
            left.append(entry)
    return pairs, sorted(entry for queue in waiting.values() for entry in queue), left


def _simultaneous(old: dict[ExampleEntry, Example], new: dict[ExampleEntry, Example]) -> Iterator[Pair]:
    """Pair the sentences that share more than half of the time of the longer one."""
    before, after = (
        deque(sorted((e["start_s"], e["end_s"], entry) for entry, e in side.items() if e["end_s"]))
        for side in (old, new)
    )
    while before and after:
        (start_a, end_a, _), (start_b, end_b, _) = before[0], after[0]
        if 2 * (min(end_a, end_b) - max(start_a, start_b)) > max(end_a - start_a, end_b - start_b):
            yield before.popleft()[2], after.popleft()[2]
        else:
            (before if end_a <= end_b else after).popleft()
