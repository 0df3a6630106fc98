"""Use the times that a transcript gives its utterances, as far as the speech bears them out.

The recording is first aligned without them. Its sure sentences then show how far the times are shifted, and
how rough they are. A sentence that was missed, or found elsewhere, is looked for again at its own time.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, compress, groupby, pairwise

import numpy as np

from corpus.align.sphinx.features import FRAME_RATE, RATE
from corpus.align.talk import (
    Sound,
    Talk,
    TalkLine,
    by_line,
    count_aligned,
    hull,
    joined,
    next_starts,
    outside,
)
from corpus.align.verdicts import UNSPOKEN
from corpus.audio.clips import cut_spans
from corpus.records.timing import AlignedWord, Alignment, Phone, Span, Status
from corpus.support.jobs.pool import in_batches

# A sentence is sure if this many of its words are aligned, and this share of them.
_SURE_WORDS, _SURE_SHARE = 3, 0.8
_REPEATS_NEAR = 3  # sentences to either side, which must differ from it
_NEAREST = 9  # sure sentences, by which a time is corrected
# How far speech may lie outside its given time: always, and at most before the times are of no use.
_LEAST_SLACK_S, _MOST_SLACK_S = 0.15, 2.5
_EXACT_SLACK_S = 0.5  # times as good as this cast doubt on a short sentence that was found elsewhere
_ASTRAY = 3  # times the slack
_MUCH_UNMATCHED_S = 1.0
_MOST_OPEN = 50  # of one speaker's sentences that share a time
_LONGEST_STRETCH_S = 120
# Sure sentences are aligned along with the others, so that the voice is known: this much of each speaker.
_COMPANY_S = 30
_AT_ONCE_S = 600
_QUICKEST_PHONE_S, _SLOWEST_PHONE_S = 0.02, 0.4  # on average, in words that are spread over a time


@dataclass(eq=False)
class _Stretch:
    """Consecutive sentences of one speaker, and the time in which to look for them."""

    lines: list[TalkLine]
    span: Span


def align_at_given_times(talk: Talk, mix: Sound, sounds: Mapping[str | None, Sound]) -> None:
    """Look again for the sentences that are not at their times. Some speakers have `sounds` of their own."""
    sure = _sure(talk)
    expected, slack_s = _expected_times(talk, sure)
    astray = {line for line, span in expected.items() if _miss(line.found, span) > _ASTRAY * slack_s}
    overlapped = _overlapped(expected, slack_s)
    # Elsewhere the neighbouring words have already told the search all that the times could.
    loose = overlapped | _adrift(talk, astray) | {line for line in expected if line.speaker in sounds}
    troubled = astray | {line for line in loose if line in expected and _lacks_words(line)}
    by_speaker = defaultdict(list)
    for line in talk.lines:
        by_speaker[line.speaker].append(line)
    for speaker, lines in by_speaker.items():
        stretches = _stretches(lines, troubled, expected, slack_s, talk.duration_s)
        company = _company([line for line in lines if line not in troubled], talk.duration_s)
        renewed = _take_better(
            talk, lines, _aligned(talk, sounds.get(speaker, mix), stretches, company), astray
        )
        if sure and slack_s <= _EXACT_SLACK_S:
            for line in astray.intersection(lines) - renewed - sure:
                line.words = list(map(_doubted, line.words))
        if speaker not in sounds and not overlapped.isdisjoint(lines):
            _time_drowned(talk, lines, expected)


def _take_better(
    talk: Talk,
    lines: Sequence[TalkLine],
    results: Iterable[tuple[_Stretch, Alignment]],
    astray: set[TalkLine],
) -> set[TalkLine]:
    """Give one speaker's sentences their new times where those are better. Return the sentences changed."""
    renewed: set[TalkLine] = set()
    left, heard = [], []
    for stretch, again in results:
        words = by_line(stretch.lines, [moved_later(word, stretch.span.start_s) for word in again.words])
        if _is_better(stretch.lines, words, astray):
            left += [span for line in stretch.lines if line in astray and (span := line.found)]
            heard += _within(again, stretch.span.start_s)
            for line, own in zip(stretch.lines, words, strict=True):
                line.words = own
            renewed.update(stretch.lines)
    if renewed:
        talk.account_for(list(renewed), left + _make_way(lines, renewed))
        talk.add_unmatched(lines, heard)
    return renewed


def _sure(talk: Talk) -> set[TalkLine]:
    """Find the sentences that cannot be anywhere else. One that is repeated may be on another's speech."""
    texts = [talk.spoken.readings[line.first : line.first + len(line.words)] for line in talk.lines]
    return {
        line
        for at, line in enumerate(talk.lines)
        if _is_found(line)
        and texts[max(0, at - _REPEATS_NEAR) : at + _REPEATS_NEAR + 1].count(texts[at]) == 1
    }


def _expected_times(talk: Talk, sure_lines: set[TalkLine]) -> tuple[dict[TalkLine, Span], float]:
    """Correct the given times by the sure sentences, and say how rough they are, or return none."""
    given = {line: line.given for line in talk.lines if line.given}
    sure = sorted(
        (span, found) for line, span in given.items() if line in sure_lines and (found := line.found)
    )
    if not sure:
        return given, 2 * _LEAST_SLACK_S
    spans, found = np.array(sure).transpose(1, 0, 2)
    # Any shift between these two would put a sentence inside its time.
    bounds = (found - spans)[:, ::-1]

    def shift_at(time_s: float) -> float:
        first = max(0, min(int(np.searchsorted(spans[:, 0], time_s)) - _NEAREST // 2, len(spans) - _NEAREST))
        near = bounds[first : first + _NEAREST]
        # The times stand as they are wherever most sentences agree with them.
        return 0.0 if np.median(_misses(near, 0)) <= _LEAST_SLACK_S else float(np.median(near))

    misses = _misses(bounds, np.array([shift_at(start_s) for start_s in spans[:, 0]]))
    slack_s = _LEAST_SLACK_S + 2 * float(np.quantile(misses, 0.7, method="lower"))
    if slack_s > _MOST_SLACK_S:
        return {}, slack_s
    shifts = {line: shift_at(span.start_s) for line, span in given.items()}
    return {line: Span(a + shifts[line], b + shifts[line]) for line, (a, b) in given.items()}, slack_s


def _misses(bounds: np.ndarray, shifts: np.ndarray | float) -> np.ndarray:
    """Return how far each sentence juts out of its time, once that is shifted."""
    misses: np.ndarray = np.maximum(bounds[:, 0] - shifts, shifts - bounds[:, 1]).clip(0)
    return misses


def _miss(found: Span | None, span: Span) -> float:
    return max(span.start_s - found.start_s, found.end_s - span.end_s) if found else 0.0


def _is_found(line: TalkLine) -> bool:
    return line.aligned >= max(_SURE_WORDS, _SURE_SHARE * len(line.words))


def _lacks_words(line: TalkLine) -> bool:
    """One word amiss among many is likelier a slip in the text than in the search."""
    return len(line.words) - line.aligned >= min(2, len(line.words) / 3)


def _overlapped(expected: Mapping[TalkLine, Span], slack_s: float) -> set[TalkLine]:
    """Find the sentences that, by their times, share a while with another speaker's."""
    overlapped: set[TalkLine] = set()
    latest: dict[str | None, list[TalkLine]] = defaultdict(list)
    for line in sorted(expected, key=expected.__getitem__):
        start_s, end_s = expected[line]
        for speaker, lines in latest.items():
            lines[:] = [each for each in lines[-_MOST_OPEN:] if expected[each].end_s > start_s]
            for other in lines if speaker != line.speaker else ():
                if expected[other].end_s > min(end_s, start_s + slack_s):
                    overlapped |= {line, other}
        latest[line.speaker].append(line)
    return overlapped


def _adrift(talk: Talk, astray: set[TalkLine]) -> set[TalkLine]:
    """Find the sentences that have unmatched speech around them, or a neighbour that is unsure too."""
    found = [line.found for line in talk.lines]
    befores = [*accumulate((each.end_s if each else 0.0 for each in found), max, initial=0.0)]
    afters = next_starts(found, talk.duration_s)
    edges = np.array([Span(0, 0), *joined(talk.unmatched)])
    so_far = np.cumsum((edges - edges[:, :1]).ravel())
    between = np.interp(afters[1:], edges.ravel(), so_far) - np.interp(befores[:-1], edges.ravel(), so_far)
    adrift = set(compress(talk.lines, between > _MUCH_UNMATCHED_S))
    for pair in pairwise(talk.lines):
        if not astray.isdisjoint(pair) or all(_lacks_words(line) and len(line.words) > 1 for line in pair):
            adrift.update(pair)
    return adrift


def _stretches(
    lines: Sequence[TalkLine],
    troubled: set[TalkLine],
    expected: Mapping[TalkLine, Span],
    slack_s: float,
    end_s: float,
) -> list[_Stretch]:
    """Give one speaker's troubled sentences times that overlap neither each other nor the sound ones."""
    stretches: list[_Stretch] = []
    # Sentences are looked for together unless their times tell where one ends and the next begins.
    least_gap_s = slack_s - 2 * _LEAST_SLACK_S - 1e-6
    for before, line in pairwise([None, *lines]):
        if line not in troubled:
            continue
        span = expected[line]
        if before in troubled and span.start_s - (last := stretches[-1]).span.end_s < least_gap_s:
            whole = Span(min(last.span.start_s, span.start_s), max(last.span.end_s, span.end_s))
            if whole.end_s - whole.start_s <= max(_LONGEST_STRETCH_S, last.span.end_s - last.span.start_s):
                last.lines, last.span = [*last.lines, line], whole
                continue
        stretches.append(_Stretch([line], span))

    # Walk the text both ways, keeping each stretch clear of the speech before it and after it.
    opening, closing = ({each.lines[side]: each for each in stretches} for side in (0, -1))
    limits = {each: [each.span.start_s - slack_s, each.span.end_s + slack_s] for each in stretches}
    for side, order, firsts, sign in ((0, lines, opening, 1), (1, lines[::-1], closing, -1)):
        reached, neighbour = -end_s if side else 0.0, None
        for line in order:
            if stretch := firsts.get(line):
                if neighbour:
                    reached = max(reached, sign * (neighbour.span[1 - side] + stretch.span[side]) / 2)
                limits[stretch][side], neighbour = sign * max(reached, sign * limits[stretch][side]), stretch
            elif line not in troubled and (found := line.found):
                reached, neighbour = max(reached, sign * found[1 - side]), None
    for each, (low, high) in limits.items():
        each.span = _on_frames(low, high)
    return [each for each in stretches if each.span.end_s - each.span.start_s >= _LEAST_SLACK_S]


def _company(lines: Sequence[TalkLine], end_s: float) -> list[_Stretch]:
    company, total_s = [], 0.0
    for line in lines:
        if total_s < _COMPANY_S and _is_found(line) and (found := line.found):
            company.append(
                _Stretch([line], _on_frames(max(0, found.start_s - 0.1), min(end_s, found.end_s + 0.1)))
            )
            total_s += found.end_s - found.start_s
    return company


def _on_frames(start_s: float, end_s: float) -> Span:
    return Span(
        float(np.ceil(start_s * FRAME_RATE)) / FRAME_RATE, float(np.floor(end_s * FRAME_RATE)) / FRAME_RATE
    )


def _aligned(
    talk: Talk, sound: Sound, stretches: Sequence[_Stretch], company: Sequence[_Stretch]
) -> Iterator[tuple[_Stretch, Alignment]]:
    """Align each stretch as a clip of its own. Times count from the clip's start."""
    if not stretches:
        return
    ordered = sorted([*stretches, *company], key=lambda each: each.span)
    clips = cut_spans(sound(), [each.span for each in ordered], RATE)
    parts = {
        each: part
        for each, clip in zip(ordered, clips, strict=True)
        if (part := talk.part(each.lines, [clip]))
    }
    known = [parts[each] for each in company if each in parts]
    due = [each for each in stretches if each in parts]
    for batch in in_batches(due, lambda each: each.span.end_s - each.span.start_s, _AT_ONCE_S):
        yield from zip(batch, talk.together([*(parts[each] for each in batch), *known]), strict=False)


def moved_later(word: AlignedWord, by_s: float) -> AlignedWord:
    """Move a word that was timed in a stretch to its time in the whole recording."""
    if word.start_s is None or word.end_s is None:
        return word
    phones = tuple(Phone(symbol, round(a + by_s, 3), round(b + by_s, 3)) for symbol, a, b in word.phones)
    return word._replace(
        start_s=round(word.start_s + by_s, 3), end_s=round(word.end_s + by_s, 3), phones=phones
    )


def _doubted(word: AlignedWord) -> AlignedWord:
    return word._replace(status=Status.DOUBTFUL, confidence=0.5) if word.status is Status.ALIGNED else word


def _within(clip: Alignment, start_s: float) -> list[Span]:
    """Return a clip's unmatched speech between its words. What lies around them is someone else's."""
    spoken = hull(clip.words)
    return [
        Span(round(a + start_s, 3), round(b + start_s, 3))
        for a, b in clip.unmatched
        if spoken and spoken.start_s <= a < spoken.end_s
    ]


def _is_better(
    lines: Sequence[TalkLine], words: Sequence[Sequence[AlignedWord]], astray: set[TalkLine]
) -> bool:
    """Say whether more words were found, or a sentence that was astray is found at its own time as well."""
    gain = sum(map(count_aligned, words)) - sum(line.aligned for line in lines)
    pairs = zip(lines, words, strict=True)
    return (
        gain + sum(line in astray and count_aligned(own) >= _SURE_SHARE * len(own) for line, own in pairs) > 0
    )


def _make_way(lines: Sequence[TalkLine], renewed: set[TalkLine]) -> list[Span]:
    """Drop the words that are out of order with their speaker's renewed sentences. Return their times."""
    fixed = [(line.first, span) for line in lines if line in renewed and (span := line.found)]
    left = []
    for line in lines:
        if line in renewed or not fixed:
            continue
        at = bisect_left(fixed, line.first, key=lambda each: each[0])
        low, high = fixed[at - 1][1].end_s if at else 0.0, fixed[at][1].start_s if at < len(fixed) else np.inf
        for index, word in enumerate(line.words):
            if (span := hull([word])) and (span.start_s < low or span.end_s > high):
                line.words[index] = UNSPOKEN
                left.append(span)
    return left


def _time_drowned(talk: Talk, lines: Sequence[TalkLine], expected: Mapping[TalkLine, Span]) -> None:
    """Give rough times to one speaker's words that could not be heard, because another spoke over them."""
    others = joined(span for line, span in expected.items() if line.speaker != lines[0].speaker)
    places = [(line, index) for line in lines for index in range(len(line.words))]
    times = [hull([line.words[index]]) for line, index in places]
    later = next_starts(times, talk.duration_s)
    reached = 0.0
    for (line, is_timed), run in groupby(range(len(places)), lambda at: (places[at][0], bool(times[at]))):
        ats = list(run)
        if is_timed or line not in expected:
            reached = max([reached, *(span.end_s for at in ats if (span := times[at]))])
            continue
        room = Span(max(reached, expected[line].start_s), min(later[ats[0]], expected[line].end_s))
        indexes = [places[at][1] for at in ats]
        readings = [talk.spoken.readings[line.first + index][:1] for index in indexes]
        sizes = np.array([sum(map(len, each[0].phones)) if each else 3 for each in readings])
        near = others[max(0, bisect_left(others, room) - 1) : bisect_left(others, (room.end_s,))]
        length_s, alone_s = room.end_s - room.start_s, sum(b - a for a, b in outside([room], near))
        if _QUICKEST_PHONE_S <= length_s / sizes.sum() <= _SLOWEST_PHONE_S and alone_s < length_s / 2:
            edges = (room.start_s + length_s * np.append(0, sizes.cumsum()) / sizes.sum()).round(3).tolist()
            for index, (start_s, end_s) in zip(indexes, pairwise(edges), strict=True):
                line.words[index] = AlignedWord(Status.DOUBTFUL, 0.0, start_s, end_s)
            reached = room.end_s
