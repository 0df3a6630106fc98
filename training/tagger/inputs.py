"""What `predict` labels: plain text cut into sentences, or tokens given as JSON."""

import json
import re
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from corpus.errors import EmphoraError
from corpus.formats.alignments.reading import read_unzipped
from corpus.formats.labelled.compression import tokenise
from corpus.formats.labelled.jsonl import opens_with_record, read_records
from corpus.formats.texts import TEXT_SUFFIXES, read_document
from corpus.limits import MEGABYTE, PREDICTED_FILE
from corpus.records.document import Document
from corpus.text.decoding import clean, decode, read_bounded
from corpus.text.sentences import split_sentences

_BLOCK = MEGABYTE // 4
_TOKEN_LIST = re.compile(r'(?m)\s*(?:\[\s*)?\[\s*"(?>(?:[^"\\\n]|\\.)*)"\s*(?:,\s*"|\]\s*(?:,|\]|$))')


class Text(NamedTuple):
    """A sentence's tokens, and for each whether a space stands before it."""

    tokens: list[str]
    spaced: list[bool]


def read_input(path: Path, task: str, by_line: bool = False) -> Iterator[Text]:
    """Read the sentences of a file, or of standard input if `path` is `-`."""
    if path.suffix.lower() in set(TEXT_SUFFIXES) - {".txt", ".lab"}:
        return _sentences(read_document(path), task)
    name = "standard input" if str(path) == "-" else str(path)
    if str(path) == "-":
        data = read_bounded(sys.stdin.buffer, name, PREDICTED_FILE)
    else:
        data = read_unzipped(path, PREDICTED_FILE)
    text = decode(data, name) if data else ""
    if _TOKEN_LIST.match(text):
        return _token_lists(text, name)
    if opens_with_record(text) or path.suffix.lower() in (".json", ".jsonl"):
        return (_record(record, task, f"{name}, line {line}") for line, record in read_records(text, name))
    if by_line:
        return (whole(line, task) for line in text.splitlines() if line.strip())
    return in_sentences(text, task)


def in_sentences(text: str, task: str) -> Iterator[Text]:
    """Split text into sentences a block at a time, because tokens take forty times its memory."""
    start = 0
    while start < len(text):
        document, step = split_sentences(text[start : start + _BLOCK]), _BLOCK
        if start + _BLOCK < len(text) and len(document.sentences) > 2:
            # The last sentence is cut short, and where it starts may depend on what follows.
            step = document.sentences[-2].tokens[0].start
            document = Document(document.text, document.sentences[:-2])
        yield from _sentences(document, task)
        start += step


def whole(text: str, task: str) -> Text:
    """Treat the text as one sentence, and split it into tokens as the task's datasets are split."""
    if task == "compression":
        tokens = list(tokenise(text))
    else:
        tokens = [token.text for sentence in split_sentences(text).sentences for token in sentence.tokens]
    spaced, end = [], 0
    for token in tokens:
        start = max(text.find(token, end), end)
        spaced.append(any(map(str.isspace, text[end:start])))
        end = start + len(token)
    return Text(tokens, spaced)


def _sentences(document: Document, task: str) -> Iterator[Text]:
    for sentence in document.sentences:
        tokens = sentence.tokens
        if task == "compression":
            yield whole(document.text[tokens[0].start : tokens[-1].end], task)
        else:
            gaps = (document.text[a.end : b.start] for a, b in pairwise(tokens))
            yield Text(
                [token.text for token in tokens], [False, *(any(map(str.isspace, gap)) for gap in gaps)]
            )


def _record(record: dict[str, Any], task: str, place: str) -> Text:
    if key := next((key for key in ("tokens", "words") if key in record), None):
        return _given(record[key], place)
    if isinstance(text := record.get("text", record.get("sentence")), str):
        return whole(clean(text), task)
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
    return Text(tokens, [True] * len(tokens))
