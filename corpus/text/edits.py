"""Take things out of a text, and keep track of the places in it."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from corpus.records.timing import Span


class TextEdit(NamedTuple):
    """Put `replacement` for the text from `start` to `end`.

    With a `kind`, that text stood apart from the words, and is kept as an event unless the kind is empty.
    """

    start: int
    end: int
    replacement: str = ""
    kind: str | None = None
    span: Span | None = None


class Edited:
    """A text with its edits made. An edit that overlaps an earlier one starts where that one ends."""

    def __init__(self, text: str, edits: Iterable[TextEdit]) -> None:
        self._starts: list[int] = []
        self._places: list[tuple[int, int, int]] = []  # an edit's old end, and its new start and end
        pieces, taken, length = [], 0, 0
        for start, end, replacement, *_ in sorted(edits, key=lambda edit: (edit.start, -edit.end)):
            if end > taken:
                start = max(start, taken)
                pieces += [text[taken:start], replacement]
                length += start - taken
                self._starts.append(start)
                self._places.append((end, length, length + len(replacement)))
                taken, length = end, length + len(replacement)
        self.text = "".join([*pieces, text[taken:]])

    def place(self, offset: int) -> int:
        """Return the new offset of an old one. One inside an edit goes to the start of its replacement."""
        index = bisect_right(self._starts, offset) - 1
        if index < 0:
            return offset
        end, new_start, new_end = self._places[index]
        return new_start if offset < end else new_end + offset - end
