"""Freeze labelled text from files."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from corpus.datasets.draft import Draft
from corpus.datasets.splits import SplitUnit, key
from corpus.datasets.version import json_line
from corpus.db.freezing import pick_text, write_picked_text
from corpus.errors import EmphoraError, UsageError
from corpus.formats.labelled.gaze import classified, reading_scale
from corpus.formats.labelled.reading import group_files, in_split_order, read_labelled
from corpus.records.examples import SPLITS, LabelledSentence, is_word
from corpus.support.hashing import digest


def freeze_files(
    draft: Draft, paths: list[Path], annotator: int | None, credit: dict[str, str | None]
) -> None:
    inputs = group_files(paths)
    if len(inputs) not in (1, 3):
        raise UsageError(f"--files takes train, dev and test, or one input to split, but not {len(inputs)}")
    if len(inputs) == 3 and (ordered := in_split_order(inputs)) != inputs:
        inputs = ordered
        names = ", ".join(files[0].name for files in inputs)
        draft.notes.append(f"Took train, dev and test by the files' names: {names}.")
    texts = [read_labelled(files, annotator) for files in inputs]
    tasks = {text.task for text in texts}
    if len(tasks - {"tagging"}) > 1:
        raise EmphoraError(
            f"the files hold different tasks ({', '.join(sorted(tasks))}); make a dataset of each"
        )
    task = min(tasks - {"tagging"}, default="tagging")
    sentences = [sentence for text in texts for sentence in text.sentences]
    if len(inputs) == 3:
        draft.open("file")
        splits = [split for split, text in zip(SPLITS, texts, strict=True) for _ in text.sentences]
    else:
        splits = _deal(draft, sentences)

    details: dict[str, Any] = {"query": None, "runs": []}
    if (annotators := max(text.annotators for text in texts)) > 1:
        details["annotator"] = annotator or 1
        if not annotator:
            draft.notes.append(f"Took the first of {annotators} annotators; --annotator N takes another.")
    elif annotator not in (None, 1):
        raise UsageError("these files have one set of labels; leave out --annotator")
    if task == "gaze":
        details["reading_ms"] = scale = reading_scale(texts[0].sentences)
        sentences = [classified(sentence, **scale) for sentence in sentences]
    if unusable := [place for text in texts for place in text.unusable]:
        draft.notes.append(
            f"Left out {len(unusable):,} compression(s) that are not the sentence with words deleted "
            f"(the first: {Path(unusable[0]).name})."
        )
    pick_text(draft.connection, _rows(sentences, splits, task))
    duplicates = draft.mark_repeats()
    write_picked_text(draft.connection, draft.version_id)
    sources = [
        {"file": path.name, "sha256": digest(path).hex(), **credit} for files in inputs for path in files
    ]
    draft.seal(task, duplicates, **details, sources=sources, unusable_left_out=len(unusable))


def _deal(draft: Draft, sentences: Sequence[LabelledSentence]) -> list[str]:
    documents = {sentence.document for sentence in sentences}
    enough = None not in documents and len(documents) >= draft.groups_needed
    unit = draft.unit if draft.unit in ("document", "sentence") else "document" if enough else "sentence"
    draft.open(unit)
    if unit == "sentence" and not enough:
        draft.notes.append("The file names too few documents to split by: split by sentence.")
    groups = [
        key("document", each.document)
        if unit == "document" and each.document is not None
        else hashlib.sha256(" ".join(filter(is_word, each.tokens)).lower().encode()).hexdigest()[:32]
        for each in sentences
    ]
    sizes: Counter[str] = Counter()
    for group, sentence in zip(groups, sentences, strict=True):
        sizes[group] += len(sentence.tokens)
    splits = dict(zip(sizes, draft.assign([SplitUnit(g, g, size) for g, size in sizes.items()]), strict=True))
    return [splits[group] for group in groups]


def _rows(
    sentences: Sequence[LabelledSentence], splits: Sequence[str], task: str
) -> Iterator[tuple[Any, ...]]:
    numbers: Counter[str] = Counter()
    for place, (sentence, split) in enumerate(zip(sentences, splits, strict=True)):
        numbers[split] += 1
        tokens, words = sentence.tokens, list(map(is_word, sentence.tokens))
        example = {
            "id": f"{split}_{numbers[split]:06}",
            "split": split,
            "document": sentence.document,
            "text": sentence.text or " ".join(tokens),
            "tokens": tokens,
            "is_word": words,
            "labels": sentence.labels,
            **({"reading_ms": sentence.reading_ms} if task == "gaze" else {}),
        }
        labels = [label for label in sentence.labels if label is not None]
        counts = len(tokens), len(labels), sum(map(bool, labels))
        yield split, place, tokens, words, *counts, json_line(example)
