"""Read labelled text of any supported kind, told by its content."""

import re
from collections import Counter
from itertools import permutations
from pathlib import Path

from corpus.errors import EmphoraError, UsageError
from corpus.formats.alignments.reading import read_unzipped
from corpus.formats.labelled.compression import CompressionPair, label_pairs
from corpus.formats.labelled.conll import parse_conll
from corpus.formats.labelled.gaze import READING_TIME, parse_gaze
from corpus.formats.labelled.helsinki import OPENING, parse_helsinki
from corpus.formats.labelled.jsonl import opens_with_record, parse_json
from corpus.formats.tables import heading_key, parse_table
from corpus.limits import LABELLED_FILE
from corpus.records.examples import SPLITS, LabelledText
from corpus.text.decoding import decode

_SIDES = (("sentences", "compressions"), ("sentence", "compression"), ("source", "target"), ("src", "tgt"))
# The splits that a word in a file's name may stand for. People call either held-out split "eval".
_SPLIT_WORDS = {
    **dict.fromkeys(("train", "training", "trn"), ("train",)),
    **dict.fromkeys(("dev", "devel", "development", "val", "valid", "validate", "validation"), ("dev",)),
    **dict.fromkeys(("test", "testing", "tst"), ("test",)),
    **dict.fromkeys(("eval", "evaluation", "heldout", "holdout"), ("dev", "test")),
}
_SPLIT_WORD = re.compile(rf"(?<![a-z])({'|'.join(_SPLIT_WORDS)})(?:s|set|data|split)?(?![a-z])")
_PAIR_COLUMNS = {
    "sentence": ("sentence", "source", "text"),
    "compression": ("compression", "target", "compressed"),
    "document": ("document", "doc_id"),
}


def group_files(paths: list[Path]) -> list[tuple[Path, ...]]:
    """Group paths into inputs.

    A file of sentences and its file of compressions are one input, even if only one of them is named.
    """
    inputs: list[tuple[Path, ...]] = []
    for path in paths:
        files = _with_partner(path)
        if len(files) == 1 or files not in inputs:
            inputs.append(files)
    # Two files cannot be three splits, so they are the two sides, whatever they are called.
    return [tuple(paths)] if len(paths) == len(inputs) == 2 and all(len(f) == 1 for f in inputs) else inputs


def in_split_order(inputs: list[tuple[Path, ...]]) -> list[tuple[Path, ...]]:
    """Order three inputs as train, dev and test: by their names, and as given where those allow it."""
    paths = [files[0] for files in inputs]
    in_files = _split_words([path.name for path in paths])
    in_folders = _split_words([path.absolute().parent.name for path in paths])
    named = in_files if any(in_files) else in_folders
    allowed = [set(SPLITS).intersection(*(_SPLIT_WORDS[word] for word in words)) for words in named]
    orders = [
        order
        for order in permutations(range(3))
        if all(split in allowed[index] for split, index in zip(SPLITS, order, strict=True))
    ]
    if len(orders) != 1 and (0, 1, 2) not in orders:
        raise UsageError(
            f"the names {', '.join(path.name for path in paths)} do not tell which is train, dev and test; "
            "rename the files so that each has one of those words"
        )
    return [inputs[index] for index in orders[0]]


def _split_words(names: list[str]) -> list[list[str]]:
    """Find the words in each name that denote a split, ignoring any that all three names have."""
    spaced = (re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower() for name in names)
    first, second, third = (Counter(_SPLIT_WORD.findall(name)) for name in spaced)
    return [list(words - (first & second & third)) for words in (first, second, third)]


def read_labelled(files: tuple[Path, ...], annotator: int | None = None) -> LabelledText:
    texts = [decode(read_unzipped(path, LABELLED_FILE), path) for path in files]
    labelled = _parse(texts[0], files[0], annotator) if len(files) == 1 else _parse_parallel(texts, files)
    if not labelled.sentences:
        raise EmphoraError(f"{files[0]} holds no sentences")
    return labelled


def _with_partner(path: Path) -> tuple[Path, ...]:
    for sides in _SIDES:
        side = re.compile(rf"(?<![a-z])({'|'.join(sides)})(?![a-z])")
        pair = tuple(path.with_name(side.sub(word, path.name)) for word in sides if side.search(path.name))
        if path in pair and all(each.is_file() for each in pair):
            return pair
    return (path,)


def _parse(text: str, path: Path, annotator: int | None) -> LabelledText:
    if text.lstrip().startswith(OPENING):
        return parse_helsinki(text, path)
    if path.suffix.lower() == ".conll":
        return parse_conll(text, path)
    if opens_with_record(text) or path.suffix.lower() in (".json", ".jsonl"):
        return parse_json(text, path, annotator)
    opening = text[:20_000].split("\n")[:50]
    for line in opening:
        headings = {heading_key(cell) for cell in re.split(r"[\t,;|]", line)}
        if len(headings) > 2 and headings & set(map(heading_key, READING_TIME)):
            return parse_gaze(text, path)
        if all(headings & set(_PAIR_COLUMNS[side]) for side in ("sentence", "compression")):
            rows = parse_table(text, path, _PAIR_COLUMNS, ("sentence", "compression")).rows
            cells = ((n, [row.get(column, "") for column in _PAIR_COLUMNS]) for n, row in rows)
            return label_pairs(
                [CompressionPair(f"{path}, line {n}", a, b, d or None) for n, (a, b, d) in cells]
            )
    sides = text.lstrip().partition("\n")[0].split("\t")
    if len(sides) == 2 and all(" " in side.strip() for side in sides) and "#" not in sides[0].split()[0]:
        lines = ((n, line.partition("\t")) for n, line in enumerate(text.split("\n"), 1) if line.strip())
        return label_pairs([CompressionPair(f"{path}, line {n}", a, b) for n, (a, _, b) in lines])
    if path.suffix.lower() == ".csv":
        raise EmphoraError(f"{path}: no header names sentence and compression, or a reading time (gaze_rt)")
    return parse_conll(text, path)


def _parse_parallel(texts: list[str], files: tuple[Path, ...]) -> LabelledText:
    if (
        any(opens_with_record(text) or "\t" in text[:1000] for text in texts)
        or files[0].suffix.lower() == ".csv"
    ):
        raise UsageError(
            "--files takes three files (train, dev, test), one to split, or two sides of a compression"
        )
    # The compressions are the shorter side.
    (long, sentences), (short, compressions) = sorted(
        zip(files, texts, strict=True), key=lambda s: -len(s[1])
    )
    sides = [text.rstrip().split("\n") for text in (sentences, compressions)]
    if len(sides[0]) != len(sides[1]):
        sides = [[line for line in side if line.strip()] for side in sides]
    if len(sides[0]) != len(sides[1]):
        raise EmphoraError(
            f"{long} has {len(sides[0])} lines and {short} has {len(sides[1])}; they must be in step"
        )
    numbered = enumerate(zip(*sides, strict=True), 1)
    return label_pairs(
        [CompressionPair(f"{short}, line {n}", a, b) for n, (a, b) in numbered if a.strip() or b.strip()]
    )
