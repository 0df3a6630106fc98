"""Timed utterances, from any format, as running text."""

from collections.abc import Iterable
from typing import NamedTuple

from corpus.formats.documents.drafts import TextDraft, TimeCue
from corpus.records.timing import Span
from corpus.text.sentences import Turn


class TimedUtterance(NamedTuple):
    speaker: str | None
    span: Span | None
    text: str


def from_utterances(utterances: Iterable[TimedUtterance]) -> TextDraft:
    """Put each utterance on a line, in the order given."""
    lines, turns, cues, start = [], [], [], 0
    for speaker, span, text in utterances:
        if text.strip():
            lines.append(" ".join(text.split()) + "\n")
            cues.append(TimeCue(start, span))
            turns.append(Turn(start, start := start + len(lines[-1]), speaker))
    return TextDraft("".join(lines), turns=turns, cues=cues)


def in_time_order(utterances: Iterable[TimedUtterance]) -> list[TimedUtterance]:
    """Sort utterances by their starts. One without times stays after the one that it followed."""
    keyed, reached = [], float("-inf")
    for utterance in utterances:
        reached = utterance.span.start_s if utterance.span else reached
        keyed.append((reached, utterance))
    return [utterance for _, utterance in sorted(keyed, key=lambda each: each[0])]
