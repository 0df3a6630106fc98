"""A sentence as it is printed, token by token."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple


class Piece(NamedTuple):
    """A token, after the space that stands before it in print. `word` counts from 0; None for a mark."""

    space: str
    text: str
    word: int | None


def pieces(text: str, tokens: Sequence[str], is_word: Sequence[bool]) -> Iterator[Piece]:
    """Split a sentence's text into its tokens, each with the space that stands before it."""
    words = offset = 0
    for token, word in zip(tokens, is_word, strict=True):
        space = " " if text[offset : offset + 1] == " " else ""
        yield Piece(space, token, words if word else None)
        words, offset = words + word, offset + len(space) + len(token)
