"""Score alignments against the reference files of the data folder."""

import csv
import random
import re
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from corpus.formats.alignments.textgrid import format_textgrid
from corpus.records.document import Document
from corpus.records.timing import Alignment, Status
from corpus.text.sentences import split_sentences


@dataclass(frozen=True)
class Utterance:
    start_s: float
    end_s: float
    text: str


def read_utterances(data: Path, stem: str) -> list[Utterance]:
    with (data / "reference" / "utterances" / f"{stem}.tsv").open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [Utterance(float(row["start"]), float(row["end"]), row["text"]) for row in rows]


def bare_words(document: Document) -> list[str]:
    return [re.sub(r"[\W_]", "", word.text).lower() for word in document.words]


def count_right(document: Document, alignment: Alignment, utterances: list[Utterance]) -> Counter[str]:
    """An aligned word is right if it lies inside an utterance that holds it. Each spoken word counts once."""
    unclaimed = [Counter(bare_words(split_sentences(utterance.text))) for utterance in utterances]
    counts = Counter(spoken=sum(words.total() for words in unclaimed))
    starts = [utterance.start_s for utterance in utterances]
    for text, word in zip(bare_words(document), alignment.words, strict=True):
        if word.status is not Status.ALIGNED:
            continue
        counts["aligned"] += 1
        index = bisect_right(starts, (word.start_s + word.end_s) / 2) - 1
        inside = utterances[index].start_s <= word.start_s and word.end_s <= utterances[index].end_s
        if inside and unclaimed[index][text]:
            unclaimed[index][text] -= 1
            counts["right"] += 1
    return counts


def timit_errors(boundaries: Path, document: Document, alignment: Alignment) -> list[float]:
    """Seconds off, at the start and at the end of every word. A word without times is an infinite error."""
    errors = []
    rows = (line.split() for line in boundaries.read_text().splitlines())
    for token, word in zip(document.words, alignment.words, strict=True):
        # The reference splits a hyphenated word, which we time as one.
        parts = [next(rows) for _ in token.text.split("-")]
        for sample, found in ((parts[0][0], word.start_s), (parts[-1][1], word.end_s)):
            errors.append(float("inf") if found is None else found - int(sample) / 16000)
    return errors


def misprint(document: Document, seed: str, every: int = 20) -> tuple[Document, list[str]]:
    """The text with single words changed, added and left out, and which of those befell each of its words.

    A word that follows one left out is marked `after omission`.
    """
    chance = random.Random(seed)
    words = [word.text for word in document.words]
    vocabulary = [word for word in words if word.isalpha()]
    printed: list[tuple[str, str]] = []
    kind = "same"
    for index, word in enumerate(words):
        edit = chance.choice(["changed", "added", "omitted"]) if index % every == every // 2 else None
        other = chance.choice([w for w in chance.sample(vocabulary, 8) if w.lower() != word.lower()])
        if edit in ("changed", "added"):
            printed.append((other, edit))
        if edit in (None, "added"):
            printed.append((word, kind))
        kind = "after omission" if edit == "omitted" else "same"
    parts = [split_sentences(word).sentences[0] for word, _ in printed]
    kinds = [kind for (_, kind), part in zip(printed, parts, strict=True) for _ in part.words]
    return Document("", tuple(parts)), kinds


def write_timit_grids(timit: Path, speakers: list[str], tiers: list[str], folder: Path) -> None:
    """Write the speakers' boundaries as TextGrids. A phone that two words share stays with the first."""
    for speaker in speakers:
        (folder / speaker).mkdir(parents=True)
        for words in (timit / "boundaries" / speaker).glob("*.wrd"):
            written = {}
            for tier in tiers:
                lines = words.with_suffix(".wrd" if tier == "words" else ".phn").read_text().splitlines()
                written[tier] = [
                    (int(a) / 16000, int(b) / 16000, label) for a, b, label in map(str.split, lines)
                ]
            (folder / speaker / f"{words.stem}.TextGrid").write_text(format_textgrid(written))
