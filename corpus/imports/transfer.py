"""Keep Python's own overheads down while millions of small records are made and sent between processes."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from functools import partial
from typing import Any

from corpus.records import Recording
from corpus.text.document import Document, Sentence, Token
from corpus.timing import AlignedWord, Phone

_token = partial(tuple.__new__, Token)
_phone = partial(tuple.__new__, Phone)
_word = partial(tuple.__new__, AlignedWord)
_PHONES = AlignedWord._fields.index("phones")
_REST = [field.name for field in fields(Recording) if field.name not in ("document", "alignment")]


@contextmanager
def rare_collections() -> Iterator[None]:
    """The records hold no cycles, and searching them for some would take a third of the time."""
    usual = gc.get_threshold()
    gc.set_threshold(500_000, 100, 100)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def pack(recording: Recording) -> tuple[Any, ...]:
    """Tokens, words and phones as plain tuples, which pickle several times as fast as named ones."""
    document, alignment = recording.document, recording.alignment
    sentences = [(list(map(tuple, each.tokens)), each.speaker) for each in document.sentences]
    words = [(word[:_PHONES], list(map(tuple, word.phones)), word[_PHONES + 1 :]) for word in alignment.words]
    return (
        document.text,
        sentences,
        words,
        replace(alignment, words=[]),
        [getattr(recording, f) for f in _REST],
    )


def unpack(packed: tuple[Any, ...]) -> Recording:
    text, sentences, words, alignment, rest = packed
    alignment.words.extend(_word((*head, tuple(map(_phone, phones)), *tail)) for head, phones, tail in words)
    document = Document(text, tuple(Sentence(tuple(map(_token, tokens)), who) for tokens, who in sentences))
    return Recording(document=document, alignment=alignment, **dict(zip(_REST, rest, strict=True)))
