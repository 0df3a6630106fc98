"""A text as its reader found it, and the last step of every reader: cutting it into sentences."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from corpus.formats.documents.transcripts import find_turns
from corpus.records.document import Document, Sentence
from corpus.records.timing import Span
from corpus.text.sentences import Turn, split_sentences
from corpus.text.tokens import Stretch


class Cue(NamedTuple):
    """The text from the offset `start` up to the next cue is said within `span`, if that is known."""

    start: int
    span: Span | None


@dataclass(frozen=True, slots=True)
class Draft:
    """`turns` are those that the format itself marks. If they name nobody, labels are sought in the text."""

    text: str
    emphasis: Sequence[Stretch] = ()
    turns: Sequence[Turn] = ()
    cues: Sequence[Cue] = ()


def to_document(draft: Draft) -> Document:
    turns = draft.turns or find_turns(draft.text)
    document = split_sentences(draft.text, emphasis=draft.emphasis, turns=turns)
    if not draft.cues:
        return document
    starts = [cue.start for cue in draft.cues]

    def timed(sentence: Sentence) -> Sentence:
        words = sentence.words
        first, last = (bisect_right(starts, word.start) for word in (words[0], words[-1]))
        spans = [cue.span for cue in draft.cues[max(first - 1, 0) : last] if cue.span]
        if len(spans) != last - first + 1:
            return sentence
        return replace(sentence, span=Span(min(s.start_s for s in spans), max(s.end_s for s in spans)))

    return replace(document, sentences=tuple(map(timed, document.sentences)))
