"""Put other words in place of some of a document's. Nothing here knows of the database."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from corpus.annotations.corrections.anchors import WordMap
from corpus.errors import UsageError
from corpus.limits import MENDED_TEXT
from corpus.records.document import Document, Token
from corpus.text.forms import lowercase
from corpus.text.sentences import split_sentences


def checked_text(text: str, language: str) -> str:
    """Return what was typed, on one line."""
    MENDED_TEXT.check(
        len(text := unicodedata.normalize("NFC", " ".join(text.split()))), "the text", UsageError
    )
    if not text.isprintable() or (text and not split_sentences(text, language=language).sentences):
        raise UsageError("give one or more words, or nothing at all to delete")
    return text


def wording_of(document: Document) -> tuple[str, ...]:
    return tuple(lowercase(word.text) for word in document.words)


def find_again(document: Document, wording: Sequence[str], words: range, text: str) -> range | None:
    """Find the words of a mend that was made on `wording`. None if they have gone, or read as `text` now."""
    if (present := wording_of(document)) == tuple(wording):
        return words
    found = WordMap(wording, present).find(words)
    if not found or found.first is None or found.last is None:
        return None
    # The file may have been mended too, by adding to words that are still there.
    start, end = document.words[found.first].start, document.words[found.last].end
    spare = len(text) - (end - start)
    is_there = spare > 0 and text in document.text[max(start - spare, 0) : end + spare]
    return None if is_there else found.inside


def replaced(document: Document, words: range, text: str, language: str) -> Document | None:
    """Put `text` in place of some words, counted from 0. The sentences stay as many as they were.

    Returns None if the words are not in one sentence, or if that would be left with no word.
    """
    first, last = document.words[words[0]], document.words[words[-1]]
    index = next(index for index, each in enumerate(document.sentences) if first in each.tokens)
    tokens = document.sentences[index].tokens
    if last not in tokens:
        return None
    start, end = first.start, last.end
    if not text:  # a space goes with the words
        if document.text[end : end + 1] == " ":
            end += 1
        else:
            start -= document.text.endswith(" ", 0, start)
    shift = len(text) - (end - start)
    new = [
        _moved(token, start)._replace(print_emphasis=token.print_emphasis or first.print_emphasis)
        for sentence in split_sentences(text, language=language).sentences
        for token in sentence.tokens
    ]
    after = (_moved(token, shift) for token in tokens[tokens.index(last) + 1 :])
    mended = replace(document.sentences[index], tokens=(*tokens[: tokens.index(first)], *new, *after))
    if not mended.words:
        return None
    following = (
        replace(each, tokens=tuple(_moved(token, shift) for token in each.tokens))
        for each in document.sentences[index + 1 :]
    )
    events = (
        each._replace(offset=max(each.offset, end) + shift) if each.offset > start else each
        for each in document.events
    )
    return Document(
        document.text[:start] + text + document.text[end:],
        (*document.sentences[:index], mended, *following),
        events=tuple(events),
    )


def _moved(token: Token, by: int) -> Token:
    return token._replace(start=token.start + by, end=token.end + by)
