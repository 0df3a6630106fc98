"""The marks among an alignment's labels, such as `*laughs*` or `(door` and `closes)`, as events."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from corpus.records.document import Document, TranscriptEvent
from corpus.records.timed import ImportedWord
from corpus.records.timing import Span
from corpus.text.edits import Edited
from corpus.text.marks import known_marks

_SIGNS = re.compile(r"[(\[{<*+&♪♫↑↓°]|::")
_UNKNOWN_WORD = re.compile(r"(?i)\W+(?:unk|oov|spn)\W+")  # which a text beside the file may know
_SILENCE = re.compile(r"(?i)\W+(?:s[lp]|sil\w*)\W+")


def without_marks(entries: Sequence[ImportedWord]) -> tuple[Sequence[ImportedWord], list[TranscriptEvent]]:
    """Return the entries with the marks and notation taken out of their labels, and the marks.

    The marks have no offsets yet.
    """
    text = " ".join([entry.label for entry in entries])
    found = known_marks(text) if _SIGNS.search(text) else []
    edits = [edit for edit in found if not _UNKNOWN_WORD.fullmatch(text, edit.start, edit.end)]
    if not edits:
        return entries, []
    starts = [0, *accumulate(len(entry.label) + 1 for entry in entries)]
    edited = Edited(text, edits)
    cleaned, events = list(entries), []
    for edit in edits:
        own = range(bisect_right(starts, edit.start) - 1, bisect_right(starts, edit.end - 1))
        for index in own:
            label = edited.text[edited.place(starts[index]) : edited.place(starts[index + 1] - 1)]
            cleaned[index] = entries[index]._replace(label=label)
        if edit.kind and not _SILENCE.fullmatch(text, edit.start, edit.end):
            first, last = entries[own[0]], entries[own[-1]]
            span = None
            if first.start_s is not None and last.end_s is not None:
                alone = not any(map(str.isalnum, cleaned[own[0]].label + cleaned[own[-1]].label))
                span = Span(first.start_s, max(last.end_s, first.start_s) if alone else first.start_s)
            elif (before := entries[own[0] - 1].end_s if own[0] else None) is not None:
                span = Span(before, before)
            written = " ".join(text[edit.start : edit.end].split())
            events.append(TranscriptEvent(written, edit.kind, 0, first.speaker, span))
    return cleaned, events


def with_events(
    document: Document, words: Sequence[ImportedWord], marks: Sequence[TranscriptEvent]
) -> Document:
    """Put each timed mark after the word that began last before it. They replace those of the text."""
    if not (marks := [mark for mark in marks if mark.span]):
        return document
    begun = sorted(
        (w.start_s, t.end) for w, t in zip(words, document.words, strict=True) if w.start_s is not None
    )
    events, opening = [], document.sentences[0].tokens[0].start
    for mark in marks:
        index = bisect_right(begun, (mark.span.start_s if mark.span else 0, -1))
        events.append(mark._replace(offset=begun[index - 1][1] if index else opening))
    return replace(document, events=tuple(sorted(events, key=lambda event: event.offset)))
