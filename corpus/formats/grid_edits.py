"""What a person changed in one of our TextGrids, found by comparing it with the grid as it was exported."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from corpus.errors import EmphoraError
from corpus.formats.dataset_grids import format_part, voices
from corpus.formats.examples import Part, timed_words
from corpus.formats.textgrid import Interval, TextGrid, parse_textgrid
from corpus.text.decoding import clean
from corpus.text.diff import stretches

_LEAST_SHIFT_S = 0.0005
_LABELS = dict.fromkeys(("1", "true", "yes"), True) | dict.fromkeys(("0", "false", "no", ""), False)
_EXCLUDING = ("", "exclude", "excluded")

# A sentence's index in the part, and a word's among the sentence's timed words.
Place = tuple[int, int]


@dataclass
class GridEdits:
    """A label or time comes with the one that it replaces. `notes` tell of changes that cannot be taken."""

    labels: dict[Place, tuple[bool, bool]] = field(default_factory=dict)
    starts: dict[Place, tuple[float, float]] = field(default_factory=dict)
    ends: dict[Place, tuple[float, float]] = field(default_factory=dict)
    excluded: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_edits(part: Part, edited: TextGrid, name: object) -> GridEdits:
    # Written and read back, it has the joins and cuts that the format forces on words that overlap.
    exported = {tier.name: tier.intervals for tier in parse_textgrid(clean(format_part(part)), name).tiers}
    repeated = [title for title, count in Counter(tier.name for tier in edited.tiers).items() if count > 1]
    if ambiguous := [title for title in repeated if title in exported]:
        raise EmphoraError(f"{name} has two tiers named {ambiguous[0]!r}; rename or remove one")
    tiers, edits = {tier.name: tier.intervals for tier in edited.tiers}, GridEdits()
    if missing := [
        title for title in exported if title not in tiers and not title.endswith(("level", "phones"))
    ]:
        edits.notes.append(f"there is no tier {', '.join(map(repr, missing))}, so nothing was taken from it")
    tiers = exported | tiers
    prefixes = voices(part)
    for voice in dict.fromkeys(prefixes):
        own = [index for index, prefix in enumerate(prefixes) if prefix == voice]
        words, sentences = f"{voice}words", f"{voice}sentences"
        pairs = _paired(part, own, exported[words], tiers[words], edits)
        _read_labels(part, pairs, tiers[f"{voice}emphatic"], edits, name)
        _read_sentences(part, own, exported[sentences], tiers[sentences], edits)
        for title in (f"{voice}level", f"{voice}phones"):
            if _texts(tiers.get(title, ())) != _texts(exported.get(title, ())):
                edits.notes.append(f"the changes to the tier {title!r} cannot be taken as corrections")
        for title in (sentences, f"{voice}emphatic", f"{voice}level", f"{voice}phones"):
            if _times(tiers.get(title, ())) - _times([*exported.get(title, ()), *tiers[words]]):
                edits.notes.append(f"boundaries are taken from the tier {words!r}, and not from {title!r}")
    return edits


def _paired(
    part: Part, own: list[int], before: list[Interval], after: list[Interval], edits: GridEdits
) -> dict[Place, tuple[Interval, Interval]]:
    """Each word's interval in both grids. Boundaries that moved go into `edits`."""
    places = {
        (_key(word.end_s), word.text): (index, number)
        for index in own
        for number, word in enumerate(timed_words(part.sentences[index]))
        if word.end_s > word.start_s
    }
    before, after = _filled(before), _filled(after)
    pairs = {}
    for old, new in _same_texts(before, after, edits.notes):
        # A word with no length has joined the interval of the one before it.
        if place := places.get((_key(old[1]), old[2])) or places.get((_key(old[1]), old[2].split()[0])):
            pairs[place] = old, new
            for side, moved in enumerate((edits.starts, edits.ends)):
                was, now = (old[0], new[0]) if side == 0 else (old[1], new[1])
                if abs(now - was) > _LEAST_SHIFT_S:
                    moved[place] = was, now
    return pairs


def _same_texts(
    before: list[Interval], after: list[Interval], notes: list[str]
) -> Iterator[tuple[Interval, Interval]]:
    texts = _texts(before), _texts(after)
    if texts[0] == texts[1]:
        yield from zip(before, after, strict=True)
        return
    for own, theirs in stretches(*texts):
        old, new = before[own.start : own.stop], after[theirs.start : theirs.stop]
        if _texts(old) == _texts(new):
            yield from zip(old, new, strict=True)
        else:
            time_s = (old or new)[0][0]
            notes.append(f"words were changed at {time_s:.2f} s, and left as they were; edit the text itself")


def _read_labels(
    part: Part,
    pairs: dict[Place, tuple[Interval, Interval]],
    tier: list[Interval],
    edits: GridEdits,
    name: object,
) -> None:
    words = [timed_words(sentence) for sentence in part.sentences]
    for (index, number), spans in pairs.items():
        word = words[index][number]
        start_s, _, text = _closest(tier, spans)
        label = _LABELS.get(text.strip().lower())
        if word.emphatic is None:
            if label:
                edits.notes.append(f"{word.text!r} at {start_s:.2f} s is not aligned, so it takes no label")
        elif label is None:
            raise EmphoraError(f"{name}: the label {text[:30]!r} at {start_s:.2f} s is neither 1 nor 0")
        elif label != word.emphatic:
            edits.labels[index, number] = bool(word.emphatic), label


def _read_sentences(
    part: Part, own: list[int], before: list[Interval], after: list[Interval], edits: GridEdits
) -> None:
    indexes = {
        _key(part.sentences[index]["end_s"]): index for index in own[::-1] if part.sentences[index]["end_s"]
    }
    for old in _filled(before):
        text = _closest(after, [old])[2].strip()
        if text.lower() in _EXCLUDING and text != old[2].strip() and _key(old[1]) in indexes:
            edits.excluded.append(indexes[_key(old[1])])
        elif text != old[2].strip():
            edits.notes.append(
                f"the sentence at {old[0]:.2f} s was changed, and left as it was; clear it to exclude it"
            )


def _closest(tier: list[Interval], spans: Sequence[Interval]) -> Interval:
    """The interval most like one of the spans: its boundaries may or may not have moved with a word's."""
    best, found = 0.0, (spans[0][0], spans[0][1], "")
    for start, end, _ in spans:
        first = bisect_right(tier, start, key=lambda each: each[1])
        for interval in tier[first : bisect_left(tier, end, key=lambda each: each[0])]:
            shared = min(end, interval[1]) - max(start, interval[0])
            if (likeness := shared / (max(end, interval[1]) - min(start, interval[0]))) > best:
                best, found = likeness, interval
    return found


def _filled(intervals: Sequence[Interval]) -> list[Interval]:
    return [interval for interval in intervals if interval[2].strip()]


def _texts(intervals: Sequence[Interval]) -> list[str]:
    return [interval[2].strip() for interval in _filled(intervals)]


def _times(intervals: Sequence[Interval]) -> set[float]:
    return {_key(time_s) for interval in _filled(intervals) for time_s in interval[:2]}


def _key(time_s: float) -> float:
    return round(time_s, 6)
