"""What a person changed in one of our TextGrids, found by comparing it with the grid as it was exported."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from corpus.errors import EmphoraError
from corpus.formats.alignments.textgrid import Interval, TextGrid, parse_textgrid
from corpus.formats.exports.dataset_grids import format_part, voices
from corpus.records.examples import Part, timed_words
from corpus.text.decoding import clean
from corpus.text.diff import stretches

_LEAST_SHIFT_S = 0.0005
# Removing a boundary is how a pause is closed. A word that swallows a longer pause than this is a slip.
_LONGEST_CLOSED_PAUSE_S = 0.25
_LABELS = dict.fromkeys(("1", "true", "yes"), True) | dict.fromkeys(("0", "false", "no"), False)
_LABEL = re.compile("|".join(_LABELS))
_EXCLUDING = re.compile("(excluded?)*", re.IGNORECASE)
_READ_ONLY = ("level", "prominence", "syllables", "phones")

# A sentence's index in the part, and a word's among the sentence's timed words.
Place = tuple[int, int]
Tiers = dict[str, list[Interval]]


@dataclass
class GridEdits:
    """The changes found in a grid, each with the value that it replaces.

    `notes` describe changes that cannot become corrections.
    """

    labels: dict[Place, tuple[bool, bool]] = field(default_factory=dict)
    starts: dict[Place, tuple[float, float]] = field(default_factory=dict)
    ends: dict[Place, tuple[float, float]] = field(default_factory=dict)
    excluded: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class _EditedStretch(NamedTuple):
    """The intervals of a tier between two boundaries that did not change, as exported and as edited."""

    old: list[Interval]
    new: list[Interval]


def read_edits(part: Part, edited: TextGrid, name: object, delay_s: float = 0.0) -> GridEdits:
    """Compare a grid with the export of `part`.

    `delay_s` is how late Praat played the sound, where that is known.
    """
    # Written and read back, it has the joins and cuts that the format forces on words that overlap.
    original = parse_textgrid(clean(format_part(part)), name)
    exported = dict(original.tiers)
    repeated = [title for title, count in Counter(tier.name for tier in edited.tiers).items() if count > 1]
    if ambiguous := [title for title in repeated if title in exported]:
        raise EmphoraError(f"{name} has two tiers named {ambiguous[0]!r}; rename or remove one")
    restored = _undo_refit(original, edited)
    tiers, edits = restored or dict(edited.tiers), GridEdits()
    if missing := [title for title in exported if title not in tiers and not title.endswith(_READ_ONLY)]:
        edits.notes.append(f"there is no tier {', '.join(map(repr, missing))}, so nothing was taken from it")
    tiers = exported | tiers
    prefixes = voices(part)
    for voice in dict.fromkeys(prefixes):
        own = [index for index, prefix in enumerate(prefixes) if prefix == voice]
        words, sentences, labels = f"{voice}words", f"{voice}sentences", f"{voice}emphatic"
        _read_words(part, own, exported[words], tiers[words], edits)
        # The other tiers may or may not have followed these boundaries.
        moved = _boundaries(exported[words]) ^ _boundaries(tiers[words])
        moved |= {_key(time_s) for each in (*edits.starts.values(), *edits.ends.values()) for time_s in each}
        _read_labels(part, own, _changed(exported[labels], tiers[labels], moved), edits, name)
        _read_sentences(part, own, _changed(exported[sentences], tiers[sentences], moved), edits)
        read_only = [voice + kind for kind in _READ_ONLY if voice + kind in exported]
        for title in read_only:
            if _joined(tiers[title]) != _joined(exported[title]):
                edits.notes.append(f"the changes to the tier {title!r} cannot be taken as corrections")
        for title in (sentences, labels, *read_only):
            if _boundaries(tiers[title]) - _boundaries([*exported[title], *tiers[words]]):
                edits.notes.append(f"boundaries are taken from the tier {words!r}, and not from {title!r}")
    # A grid that was shifted to fit a sound needs only to be shifted back. In any other, a boundary that was
    # placed by ear has the sound's own time.
    if restored and edited.start_s == original.start_s:
        scale = (edited.end_s - edited.start_s) / (original.end_s - original.start_s)
        _retime(edits, lambda time_s: edited.start_s + (time_s - original.start_s) * scale - delay_s)
    elif delay_s and not restored:
        _retime(edits, lambda time_s: time_s - delay_s)
    return edits


def _undo_refit(original: TextGrid, edited: TextGrid) -> Tiers | None:
    """Return the tiers in the export's times if the whole grid was shifted or scaled, and otherwise None."""
    if (edited.start_s, edited.end_s) == (original.start_s, original.end_s) or edited.end_s <= edited.start_s:
        return None
    scale = (original.end_s - original.start_s) / (edited.end_s - edited.start_s)

    def restore(time_s: float) -> float:
        return round(original.start_s + (time_s - edited.start_s) * scale, 9)

    restored = {
        title: [(restore(start), restore(end), text) for start, end, text in intervals]
        for title, intervals in edited.tiers
    }

    def agreement(tiers: Tiers) -> int:
        return sum(len(_boundaries(old) & _boundaries(tiers.get(title, ()))) for title, old in original.tiers)

    # A grid that was only extended has another length too, but its boundaries are where they were.
    return restored if agreement(restored) > agreement(dict(edited.tiers)) else None


def _retime(edits: GridEdits, convert: Callable[[float], float]) -> None:
    for moves in (edits.starts, edits.ends):
        for place, (was, now) in list(moves.items()):
            moves[place] = was, max(convert(now), 0.0)
            if abs(moves[place][1] - was) <= _LEAST_SHIFT_S:
                del moves[place]


def _places(part: Part, own: list[int]) -> dict[float, Place]:
    """Return the words that have an interval of their own, by the time at which it ends."""
    places: dict[float, Place] = {}
    for index in own:
        for number, word in enumerate(timed_words(part.sentences[index])):
            if word.end_s > word.start_s:
                places.setdefault(_key(word.end_s), (index, number))
    return places


def _read_words(
    part: Part, own: list[int], before: list[Interval], after: list[Interval], edits: GridEdits
) -> None:
    places, beside_old, beside_new = _places(part, own), _neighbours(before), _neighbours(after)
    for old, new in _same_texts(_filled(before), _filled(after), edits.notes):
        if (place := places.get(_key(old[1]))) is None:
            continue
        for side, moves in enumerate((edits.starts, edits.ends)):
            was, now = _edge(old, side), _edge(new, side)
            if abs(now - was) <= _LEAST_SHIFT_S:
                continue
            gaps = beside_old[old][side], beside_new[new][side]
            had_pause, has_pause = (gap is not None and not gap[2].strip() for gap in gaps)
            split = has_pause and gaps[1] and _key(_edge(gaps[1], side)) == _key(was)
            closed = had_pause and gaps[0] and _key(_edge(gaps[0], side)) == _key(now) and not has_pause
            if split and had_pause:
                edits.notes.append(
                    f"the boundary added in {old[2]!r} at {now:.2f} s was not taken; drag the word's own"
                )
            elif closed and abs(now - was) > _LONGEST_CLOSED_PAUSE_S:
                edits.notes.append(
                    f"the boundary of {old[2]!r} at {was:.2f} s was removed, and left as it was; drag it"
                )
            else:
                moves[place] = was, now
                if split or closed:
                    edits.notes.append(
                        f"a pause was {'put in' if split else 'closed'} beside {old[2]!r} at {was:.2f} s"
                    )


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


def _changed(before: list[Interval], after: list[Interval], moved: set[float]) -> Iterator[_EditedStretch]:
    """Yield the stretches of a tier whose text changed.

    Praat divides an interval's text where a boundary is added, and joins two texts where one is removed.
    Neither changes the text of a stretch that runs between boundaries which both versions have.
    """
    ends = [{_key(end_s) for _, end_s, _ in tier[:-1]} for tier in (before, after)]
    cuts = sorted((ends[0] & ends[1]) - moved)
    found = [_EditedStretch([], []) for _ in range(len(cuts) + 1)]
    for side, tier in enumerate((before, after)):
        for interval in tier:
            found[bisect_right(cuts, _key(interval[0]))][side].append(interval)
    found = [each for each in found if _joined(each.old) or _joined(each.new)]
    changed = {index for index, each in enumerate(found) if _joined(each.old) != _joined(each.new)}
    for index, (first, second) in enumerate(pairwise(found)):
        # A boundary that was removed and put back leaves both texts on one side of it.
        if {index, index + 1} <= changed and _joined(first.old + second.old) == _joined(
            first.new + second.new
        ):
            changed -= {index, index + 1}
    return (found[index] for index in sorted(changed))


def _read_labels(
    part: Part, own: list[int], changed: Iterator[_EditedStretch], edits: GridEdits, name: object
) -> None:
    places = _places(part, own)
    for old, new in changed:
        was, now = (
            [(interval, label) for interval in each for label in _labels(interval, name)]
            for each in (old, new)
        )
        labelled = _filled(old)
        if not was:
            if any(label for _, label in now):
                edits.notes.append(f"no labelled word is at {now[0][0][0]:.2f} s, so it takes no label")
            continue
        if len(was) == len(now):
            pairs = [(interval, label) for (interval, _), (_, label) in zip(was, now, strict=True)]
        elif not now or (len(labelled) == 1 and len({label for _, label in now}) == 1):
            pairs = [(interval, any(label for _, label in now)) for interval in labelled]
        elif len(old) == len(new) and all(len(_labels(interval, name)) < 2 for interval in new):
            pairs = [(each, any(_labels(edited, name))) for each, edited in zip(old, new, strict=True)]
        else:
            edits.notes.append(
                f"the labels at {labelled[0][0]:.2f} s were left as they were; give each word one 1 or 0"
            )
            continue
        # Words with no length share the interval of the one before them, whose label comes first.
        for interval, label in dict(reversed(pairs)).items():
            exported = _labels(interval, name)[:1]
            if exported and label != exported[0] and (place := places.get(_key(interval[1]))):
                edits.labels[place] = exported[0], label


def _labels(interval: Interval, name: object) -> list[bool]:
    """Return the labels in an interval, which has several where a boundary was removed."""
    start_s, _, text = interval
    if _LABEL.sub("", text.lower()).strip():
        raise EmphoraError(f"{name}: the label {text[:30]!r} at {start_s:.2f} s is neither 1 nor 0")
    return [_LABELS[label] for label in _LABEL.findall(text.lower())]


def _read_sentences(part: Part, own: list[int], changed: Iterator[_EditedStretch], edits: GridEdits) -> None:
    indexes = {
        _key(part.sentences[index]["end_s"]): index for index in own[::-1] if part.sentences[index]["end_s"]
    }
    for stretch in changed:
        # Where boundaries were only dragged, each interval is still its own sentence's.
        one_each = [_EditedStretch([old], [new]) for old, new in zip(*stretch, strict=False)]
        in_step = len(stretch.old) == len(stretch.new) and None not in map(_cleared, one_each)
        for each in one_each if in_step else [stretch]:
            if (cleared := _cleared(each)) is not None:
                edits.excluded += [indexes[_key(old[1])] for old in cleared if _key(old[1]) in indexes]
            elif texts := _filled(each.old):
                edits.notes.append(
                    f"the sentence at {texts[0][0]:.2f} s was changed, and left as it was; "
                    "clear it to exclude it"
                )


def _cleared(stretch: _EditedStretch) -> list[Interval] | None:
    """Return the sentences whose text is gone, or None if the text changed in any other way."""
    rest, cleared = _joined(stretch.new), []
    for sentence in _filled(stretch.old):
        skipped, found, after = rest.partition(_joined([sentence]))
        if found and _EXCLUDING.fullmatch(skipped):
            rest = after
        else:
            cleared.append(sentence)
    return cleared if _EXCLUDING.fullmatch(rest) else None


def _neighbours(tier: list[Interval]) -> dict[Interval, tuple[Interval | None, Interval | None]]:
    return dict(zip(tier, zip([None, *tier], [*tier[1:], None], strict=False), strict=False))


def _edge(interval: Interval, side: int) -> float:
    return interval[1] if side else interval[0]


def _filled(intervals: Sequence[Interval]) -> list[Interval]:
    return [interval for interval in intervals if interval[2].strip()]


def _texts(intervals: Sequence[Interval]) -> list[str]:
    return [interval[2].strip() for interval in _filled(intervals)]


def _joined(intervals: Sequence[Interval]) -> str:
    return "".join("".join(text for _, _, text in intervals).split())


def _boundaries(intervals: Sequence[Interval]) -> set[float]:
    return {_key(time_s) for interval in _filled(intervals) for time_s in interval[:2]}


def _key(time_s: float) -> float:
    return round(time_s, 6)
