"""Timed utterances, from any format, as running text."""

from collections.abc import Iterable
from typing import NamedTuple

from corpus.formats.documents.drafts import Cue, Draft
from corpus.records.timing import Span
from corpus.text.sentences import STOPS, Turn

# A sentence is not carried over a longer silence, nor over one that its speaker has given way in.
_LONGEST_PAUSE_S = 3.0


class Utterance(NamedTuple):
    speaker: str | None
    span: Span | None
    text: str


def from_utterances(utterances: Iterable[Utterance]) -> Draft:
    """Put each utterance on a line, in the order given.

    An utterance ends a sentence, unless the text is punctuated and the speaker's next plainly continues it.
    """
    spoken = [each._replace(text=text) for each in utterances if (text := " ".join(each.text.split()))]
    closed = sum(not STOPS.isdisjoint(each.text) for each in spoken)
    punctuated = 5 * closed >= len(spoken)
    turns: list[Turn] = []
    cues, start = [], 0
    for index, (speaker, span, text) in enumerate(spoken):
        end = start + len(text) + 1
        if index and punctuated and _goes_on(spoken[index - 1], spoken[index]):
            turns[-1] = turns[-1]._replace(end=end)
        else:
            turns.append(Turn(start, end, speaker))
        cues.append(Cue(start, span))
        start = end
    return Draft("".join(f"{each.text}\n" for each in spoken), turns=turns, cues=cues)


def in_time_order(utterances: Iterable[Utterance]) -> list[Utterance]:
    """Sort utterances by their starts. One without times stays after the one that it followed."""
    keyed, reached = [], float("-inf")
    for utterance in utterances:
        reached = utterance.span.start_s if utterance.span else reached
        keyed.append((reached, utterance))
    return [utterance for _, utterance in sorted(keyed, key=lambda each: each[0])]


def _goes_on(before: Utterance, after: Utterance) -> bool:
    if before.speaker != after.speaker:
        return False
    if before.span and after.span and after.span.start_s - before.span.end_s > _LONGEST_PAUSE_S:
        return False
    ended = before.text.rstrip("\"'”’)]» ")[-1:] in STOPS
    return not ended and (
        after.text[0].islower() or before.text[-1] in ",;" or after.text[:2] in ("I ", "I'")
    )
