"""What `predict` labels: plain text cut into sentences, or tokens given as JSON."""

import json
import re
import sys
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from corpus.errors import EmphoraError
from corpus.formats.alignments.reading import read_unzipped
from corpus.formats.labelled.compression import tokenise
from corpus.formats.labelled.jsonl import opens_with_record, read_records
from corpus.formats.texts import TEXT_SUFFIXES, read_document
from corpus.limits import MEGABYTE, PREDICTED_FILE
from corpus.records.document import Document, Token
from corpus.text.decoding import clean, decode, read_bounded
from corpus.text.sentences import split_sentences

_BLOCK = MEGABYTE // 4
_TOKEN_LIST = re.compile(r'(?m)\s*(?:\[\s*)?\[\s*"(?>(?:[^"\\\n]|\\.)*)"\s*(?:,\s*"|\]\s*(?:,|\]|$))')


class Text(NamedTuple):
    """A sentence's tokens, and for each whether a space stands before it, and its author `marked` it."""

    tokens: list[str]
    spaced: list[bool]
    marked: list[bool]


def given_tokens(tokens: Sequence[str]) -> Text:
    return Text(list(tokens), [True] * len(tokens), [False] * len(tokens))


def read_input(path: Path, task: str, by_line: bool = False, language: str = "en") -> Iterator[Text]:
    """Read the sentences of a file, or of standard input if `path` is `-`."""
    if path.suffix.lower() in set(TEXT_SUFFIXES) - {".txt", ".lab", ".tsv", ".csv"}:
        return _sentences(read_document(path, language), task)
    name = "standard input" if str(path) == "-" else str(path)
    if str(path) == "-":
        data = read_bounded(sys.stdin.buffer, name, PREDICTED_FILE)
    else:
        data = read_unzipped(path, PREDICTED_FILE)
    text = decode(data, name) if data else ""
    if _TOKEN_LIST.match(text):
        return _token_lists(text, name)
    if opens_with_record(text) or path.suffix.lower() in (".json", ".jsonl"):
        return (
            _record(record, task, language, f"{name}, line {line}")
            for line, record in read_records(text, name)
        )
    if by_line:
        return (whole(line, task, language) for line in text.splitlines() if line.strip())
    return in_sentences(text, task, language)


def in_sentences(text: str, task: str, language: str = "en") -> Iterator[Text]:
    """Split text into sentences a block at a time, because tokens take forty times its memory."""
    start = 0
    while start < len(text):
        document, step = split_sentences(text[start : start + _BLOCK], language=language), _BLOCK
        if start + _BLOCK < len(text) and len(document.sentences) > 2:
            # The last sentence is cut short, and where it starts may depend on what follows.
            step = document.sentences[-2].tokens[0].start
            document = Document(document.text, document.sentences[:-2])
        yield from _sentences(document, task)
        start += step


def whole(text: str, task: str, language: str = "en") -> Text:
    """Treat the text as one sentence, and split it into tokens as the task's datasets are split."""
    document = split_sentences(text, language=language)
    if not document.sentences:  # punctuation alone
        return given_tokens(text.split())
    return _as_task_splits(
        [token for each in document.sentences for token in each.tokens], document.text, task
    )


def _sentences(document: Document, task: str) -> Iterator[Text]:
    return (_as_task_splits(sentence.tokens, document.text, task) for sentence in document.sentences)


def _as_task_splits(tokens: Sequence[Token], text: str, task: str) -> Text:
    spaced = [False, *(any(map(str.isspace, text[a.end : b.start])) for a, b in pairwise(tokens))]
    printed = Text(
        [each.text for each in tokens], spaced, [each.print_emphasis and each.is_word for each in tokens]
    )
    if task != "compression":
        return printed
    line = "".join(" " * space + token for token, space, _ in zip(*printed, strict=True))
    marks = [marked for token, space, marked in zip(*printed, strict=True) for _ in " " * space + token]
    split, end = Text([], [], []), 0
    for token in tokenise(line):
        start = max(line.find(token, end), end)
        split.tokens.append(token)
        split.spaced.append(start > end)
        split.marked.append(any(marks[start : (end := start + len(token))]))
    return split


def _record(record: dict[str, Any], task: str, language: str, place: str) -> Text:
    if key := next((key for key in ("tokens", "words") if key in record), None):
        return _given(record[key], place)
    if isinstance(text := record.get("text", record.get("sentence")), str):
        return whole(clean(text), task, language)
    raise EmphoraError(f'{place}: expected {{"tokens": [...]}} or {{"text": "..."}}')


def _token_lists(text: str, name: str) -> Iterator[Text]:
    """Read JSON lists of tokens: one on each line, or a single list of lists."""
    nested = re.match(r"\s*\[\s*\[", text)
    for number, line in enumerate([text] if nested else text.split("\n"), 1):
        try:
            value = json.loads(line) if line.strip() else None
        except (ValueError, RecursionError) as error:
            raise EmphoraError(f"{name}, line {number}: not valid JSON ({error})") from None
        if value is not None:
            yield from (_given(each, f"{name}, line {number}") for each in (value if nested else [value]))


def _given(tokens: object, place: str) -> Text:
    if not isinstance(tokens, list) or not all(isinstance(token, str) for token in tokens):
        raise EmphoraError(f"{place}: the tokens must be a list of texts in quotes")
    return given_tokens(tokens)
