"""Tell whether something that a user wrote, such as a query, names material that is being erased."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from corpus.db.erasure import Stored

# A shorter name is part of too many other texts to be looked for inside them.
_SHORTEST = 3


class Names:
    """The names that only the erased passages have, whatever their letter case and punctuation.

    `former` holds other names that they have had, each as a book, a passage and a speaker.
    """

    def __init__(
        self, erased: Sequence[Stored], kept: Sequence[Stored], former: Sequence[tuple[str, str, str | None]]
    ) -> None:
        self._kept = _folded(name for each in kept for name in (*_people(each), *_others(each), each.book))
        self._kept |= _folded(name for each in kept for name in (each.genre, each.author))
        titles, passages, people = ([each[column] for each in former] for column in range(3))
        self._people = _folded([*people, *(name for each in erased for name in _people(each))]) - self._kept
        self._titles = _folded([*titles, *(each.book for each in erased)]) - self._kept
        others = _folded([*passages, *(name for each in erased for name in _others(each))]) - self._kept
        self._others = {name for name in others if len(name) >= _SHORTEST and not name.isdigit()}

    def are_in(self, texts: Iterable[str], *, only_people: bool = False) -> bool:
        """Look for a person or a title among a text's words, and for a passage or label as a whole text."""
        names = self._people if only_people else self._people | self._titles
        for text in _folded(texts) - self._kept:
            if text in names or (text in self._others and not only_people):
                return True
            if any(len(name) >= _SHORTEST and f" {name} " in f" {text} " for name in names):
                return True
        return False


def strings_in(value: Any) -> Iterator[str]:
    """List the keys and the strings of a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from strings_in(part)


def _people(passage: Stored) -> list[str | None]:
    """List the people's names. The title that a book with no reader lends to its speaker is not one."""
    return [passage.reader, *(name for name in passage.speakers if name != passage.book)]


def _others(passage: Stored) -> list[str]:
    return [passage.passage, passage.chapter, *passage.labels]


def _folded(names: Iterable[str | None]) -> set[str]:
    return {" ".join(re.findall(r"[^\W_]+", name.casefold())) for name in names if name} - {""}
