"""Place a transcript's events among its words, and in time."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from corpus.records.document import Document, TranscriptEvent
from corpus.records.timing import Alignment, Span

# Other speech that is longer than this is more than the laugh or cough that the transcript notes there.
_LONGEST_SOUND_S = 3.0
_SLACK_S = 0.05


class PlacedEvent(NamedTuple):
    """`position` counts the words before the event, and `sentence` is the index of the one it belongs to."""

    event: TranscriptEvent
    position: int
    sentence: int


def place_events(document: Document) -> Iterator[PlacedEvent]:
    """Between two sentences, an event goes with the first, unless it opens the next one's line or turn."""
    if not document.events:
        return
    sentences = document.sentences
    starts = [word.start for word in document.words]
    firsts = [0, *accumulate(len(sentence.words) for sentence in sentences)]
    for event in document.events:
        position = bisect_left(starts, event.offset)
        index = max(bisect_right(firsts, position - 1) - 1, 0)
        if position == firsts[index + 1] < len(starts):
            end = sentences[index].tokens[-1].end
            own = (
                sentences[index].speaker == event.speaker and document.text.find("\n", end, event.offset) < 0
            )
            index += not own and sentences[index + 1].speaker == event.speaker
        yield PlacedEvent(event, position, index)


def event_times(placed: PlacedEvent, alignment: Alignment) -> tuple[float | None, float | None]:
    """Return the times that the file gives, or else those of the gap between the words on either side."""
    if placed.event.span:
        return placed.event.span
    words, position = alignment.words, placed.position
    start = words[position - 1].end_s if position else 0.0
    end = words[position].start_s if position < len(words) else alignment.duration_s
    return start, end if start is None or end is None else max(start, end)


def unexplained_speech(document: Document, alignment: Alignment) -> list[Span]:
    """List the unmatched speech in order, without what lies where the transcript notes a sound."""
    times = (event_times(each, alignment) for each in place_events(document) if each.event.kind == "sound")
    sounds = sorted((start, end) for start, end in times if start is not None and end is not None)

    def is_sound(span: Span) -> bool:
        index = bisect_right(sounds, span.start_s + _SLACK_S, key=lambda each: each[0]) - 1
        short = span.end_s - span.start_s <= _LONGEST_SOUND_S
        return short and index >= 0 and span.end_s <= sounds[index][1] + _SLACK_S

    return [span for span in sorted(alignment.unmatched) if not is_sound(span)]
