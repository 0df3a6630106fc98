"""Labelled text as JSON: one object a line, an array, or objects one after another as Google's are."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corpus.errors import EmphoraError
from corpus.formats.labelled.compression import CompressionPair, label_pairs
from corpus.records.examples import SPLITS, Examples, LabelledSentence, LabelledText, parse_label
from corpus.text.decoding import clean

LAYOUT = 'A JSON Lines file per split. Open the folder with `datasets.load_dataset("FOLDER")`.'
_LABEL_KEYS = {"keep": "compression", "labels": "tagging", "tags": "tagging", "label": "tagging"}
BETWEEN_RECORDS = re.compile(r"(?>(?:[\s,\[\]]|(?:#|//|```)[^\n]*)*)")

Record = dict[str, Any]


def write_dataset(folder: Path, data: Examples) -> None:
    for split in SPLITS:
        with (folder / f"{split}.jsonl").open("wb") as file:
            file.writelines(data.lines(split))


def parse_json(text: str, name: object, annotator: int | None) -> LabelledText:
    sentences, pairs, tasks = [], [], set()
    for line, record in read_records(text, name):
        place = f"{name}, line {line}"
        try:
            if "graph" in record:
                pairs.append(_google_pair(record, place))
            elif key := next((key for key in _LABEL_KEYS if key in record), None):
                sentences.append(_labelled(record, record[key]))
                tasks.add(_LABEL_KEYS[key])
            else:
                pairs.append(_pair(record, place, annotator))
        except ValueError as error:
            raise EmphoraError(f"{place}: {error}") from None
        except (LookupError, TypeError, AttributeError):
            raise EmphoraError(
                f"{place}: expected tokens with labels, a text with its compression, or a record of Google's"
            ) from None
        if pairs and sentences:
            raise EmphoraError(f"{place}: the file mixes labelled tokens and compressions; keep one kind")
    return label_pairs(pairs) if pairs else LabelledText(min(tasks, default="tagging"), sentences)


def opens_with_record(text: str) -> bool:
    return bool(re.match(BETWEEN_RECORDS.pattern + r'\{\s*["}]', text))


def read_records(text: str, name: object) -> Iterator[tuple[int, Record]]:
    decode, line, start, end = json.JSONDecoder().raw_decode, 1, 0, 0
    while (between := BETWEEN_RECORDS.match(text, end)) and between.end() < len(text):
        line, start = line + text.count("\n", start, between.end()), between.end()
        try:
            record, end = decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "nested too deeply")
            raise EmphoraError(f"{name}, line {line}: the record is not valid JSON ({cause})") from None
        if not isinstance(record, dict):
            raise EmphoraError(f"{name}, line {line}: expected a JSON object")
        yield line, {key.lower(): value for key, value in record.items()}


def _labelled(record: Record, labels: Any) -> LabelledSentence:
    tokens = _first(record, "tokens", "words")
    if not isinstance(tokens, list) or not isinstance(labels, list):
        raise ValueError("tokens and labels must be lists")
    if len(tokens) != len(labels) or not tokens:
        raise ValueError(f"{len(tokens)} tokens and {len(labels)} labels; give each token one")
    tokens = [clean(token) if isinstance(token, str) else "" for token in tokens]
    if not all(map(str.strip, tokens)):
        raise ValueError("a token is empty, or is not text in quotes")
    text = clean(record["text"]) if isinstance(record.get("text"), str) else None
    return LabelledSentence(tokens, list(map(parse_label, labels)), text, _document(record))


def _pair(record: Record, place: str, annotator: int | None) -> CompressionPair:
    choices = _first(record, "compressions", "compression", "summaries", "target")
    choices = [choices] if isinstance(choices, str) else choices
    if (annotator or 1) > len(choices):
        raise ValueError(f"there are {len(choices)} compression(s), so none by annotator {annotator or 1}")
    sentence = _first(record, "text", "sentence", "source")
    chosen = clean(choices[(annotator or 1) - 1])
    return CompressionPair(place, clean(sentence), chosen, _document(record), annotators=len(choices))


def _google_pair(record: Record, place: str) -> CompressionPair:
    """Read a record of Google's compression data.

    A node of its graph holds one or more words, in any order, and the root is not a word. An edge may name
    only a node's head, so the compression's text decides what is kept, and the edges settle ties.
    """
    graph, compression = record["graph"], record["compression"]
    nodes = [[w for w in node["word"] if w["id"] >= 0 and w.get("tag") != "ROOT"] for node in graph["node"]]
    forms = {word["id"]: clean(word["form"]) for node in nodes for word in node}
    children = {edge["child_id"] for edge in compression.get("edge", ())}
    kept = {word["id"] for node in nodes if any(word["id"] in children for word in node) for word in node}
    order = [number for number in sorted(forms) if forms[number].strip()]
    hints = {index for index, number in enumerate(order) if number in kept}
    tokens = [forms[number] for number in order]
    return CompressionPair(place, clean(graph["sentence"]), clean(compression["text"]), None, tokens, hints)


def _document(record: Record) -> str | None:
    found = next((record[key] for key in ("document", "doc_id", "book") if record.get(key) is not None), None)
    return None if found is None else clean(str(found))


def _first(record: Record, *keys: str) -> Any:
    return record[next((key for key in keys if key in record), keys[0])]
