"""Freeze the picked sentences as clips: runs of their words that last between two lengths."""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from corpus.datasets.copying import BATCH_WORDS, columns_to_copy, example_contents
from corpus.datasets.cutting import CutWord, cut_clips
from corpus.datasets.version import json_line
from corpus.db import freezing
from corpus.db.connection import Connection
from corpus.db.events import read_events
from corpus.db.freezing import PickedSentence, SentenceToCut
from corpus.db.spans import read_unmatched
from corpus.db.word_table import ShownBlock, in_batches, read_shown_blocks, read_word_table
from corpus.records.examples import SPLITS
from corpus.records.pieces import Piece, pieces

_READ = ("passage_id", "sentence_id", "start_s", "end_s", "status", "speaker_label", "punctuation")


class PlannedClip(NamedTuple):
    """Words of a passage, counted from 0. `main` is the sentence that gives it the most of them."""

    words: range
    main: int
    split: str
    repeated: bool


@dataclass
class ClipPlan:
    """The clips by passage. They hold `kept_s` of the `aligned_s` seconds of picked, aligned words."""

    clips: dict[int, list[PlannedClip]] = field(default_factory=dict)
    aligned_s: float = 0.0
    kept_s: float = 0.0
    length_s: float = 0.0

    def duplicates(self) -> dict[str, int]:
        return Counter(clip.split for clips in self.clips.values() for clip in clips if clip.repeated)


def plan_clips(connection: Connection, schema: pa.Schema, shortest_s: float, longest_s: float) -> ClipPlan:
    """Cut the picked sentences, and unpick the passages that give no clip."""
    plan, read = ClipPlan(), pa.schema([schema.field(name) for name in _READ])
    for blocks in _batches(connection, freezing.index_picked(connection)):
        alignments = {block.passage_id: block.alignment for block in blocks}
        picked = freezing.read_sentences_to_cut(connection, list(alignments))
        unmatched = read_unmatched(connection, list(alignments.values()))
        events = read_events(connection, list(alignments), ["passage_id", "position", "kind"])
        noted = {(passage, position) for passage, position, kind in events if kind in ("sound", "unclear")}
        table = read_word_table(connection, blocks, read)
        rows = zip(*(table[name].to_pylist() for name in _READ), strict=True)
        for passage, own in groupby(rows, lambda row: row[0]):
            words = [_cut_word(picked, *row[1:]) for row in own]
            breaks = {place for place in range(len(words)) if (passage, place) in noted}
            found = cut_clips(words, unmatched[alignments[passage]], breaks, shortest_s, longest_s)
            seconds = [(word.end_s or 0) - (word.start_s or 0) for word in words]
            plan.aligned_s += math.fsum(
                s for s, w in zip(seconds, words, strict=True) if w.aligned and w.group
            )
            for clip in found:
                [(main, _)] = Counter(words[index].sentence for index in clip).most_common(1)
                where = picked[main].split, picked[main].repeated
                plan.clips.setdefault(passage, []).append(PlannedClip(clip, main, *where))
                plan.kept_s += sum(seconds[index] for index in clip)
                plan.length_s += (words[clip[-1]].end_s or 0) - (words[clip[0]].start_s or 0)
    freezing.keep_picked(connection, list(plan.clips))
    return plan


def _cut_word(
    picked: Mapping[int, SentenceToCut],
    sentence: int,
    start_s: float | None,
    end_s: float | None,
    status: str,
    speaker: str | None,
    punctuation: str,
) -> CutWord:
    split = picked[sentence].split if sentence in picked else None
    start_s, end_s = (None if time is None else round(time, 6) for time in (start_s, end_s))
    return CutWord(start_s, end_s, status == "aligned", sentence, speaker, punctuation, split)


def _batches(connection: Connection, passages: Sequence[int]) -> Iterator[list[ShownBlock]]:
    wanted = set(passages)
    return in_batches(
        [each for each in read_shown_blocks(connection) if each.passage_id in wanted], BATCH_WORDS
    )


def copy_clips(
    connection: Connection, version_id: int | None, plan: ClipPlan, words: pa.Schema, lists: Mapping[str, str]
) -> None:
    """Write the examples, as `copy_sentences` does."""
    freezing.keep_moved_phones(connection, version_id)
    sources = freezing.read_source_keys(connection, version_id)
    order = sorted(
        (clip.repeated, SPLITS.index(clip.split), sources[passage][0], clip.words.start)
        for passage, clips in plan.clips.items()
        for clip in clips
    )
    numbers = {each[2:]: number for number, each in enumerate(order, 1)}
    for blocks in _batches(connection, list(plan.clips)):
        languages = {block.passage_id: block.language for block in blocks}
        picked = freezing.read_sentences_to_cut(connection, list(languages))
        table = read_word_table(connection, blocks, columns_to_copy(words, lists))
        sentence_ids = table["sentence_id"].to_numpy()
        opens = np.diff(sentence_ids, prepend=-1) != 0
        in_sentence = np.arange(len(opens)) - np.flatnonzero(opens)[np.cumsum(opens) - 1]
        passages, firsts = np.unique(table["passage_id"].to_numpy(), return_index=True)
        examples, rows = [], []
        for passage, first in zip(passages.tolist(), firsts.tolist(), strict=True):
            source, key = sources[passage]
            for clip in plan.clips[passage]:
                rows.append(own := first + np.array(clip.words))
                places = list(zip(sentence_ids[own].tolist(), in_sentence[own].tolist(), strict=True))
                examples.append(
                    _example(clip, numbers[source, clip.words.start], source, key, places, picked)
                )
        contents = example_contents(examples, table.take(np.concatenate(rows)), languages, lists, False)
        freezing.write_examples(connection, version_id, examples, contents)


def _example(
    clip: PlannedClip,
    number: int,
    source: int,
    key: str,
    places: Sequence[tuple[int, int]],
    picked: Mapping[int, SentenceToCut],
) -> PickedSentence:
    """`places` has each word's sentence, and its index there."""
    tokens: list[Piece] = []
    for sentence, group in groupby(places, lambda place: place[0]):
        indexes = [index for _, index in group]
        printed = list(pieces(picked[sentence].text, picked[sentence].tokens, picked[sentence].is_word))
        opening, *rest = printed[_cut_before(printed, indexes[0]) : _cut_before(printed, indexes[-1] + 1)]
        tokens += [opening._replace(space=" " if tokens else ""), *rest]
    sentence, index = places[0]
    about = {"id": f"{key}_{picked[sentence].number:04}_{index + 1:03}", "split": clip.split}
    is_word = [token.word is not None for token in tokens]
    wording = {
        "text": "".join(token.space + token.text for token in tokens),
        "tokens": [token.text for token in tokens],
        "is_word": is_word,
    }
    return PickedSentence(
        number,
        source,
        sentence,
        len(places),
        clip.split,
        picked[clip.main].text_key,
        clip.repeated,
        json_line(about)[:-1],
        json_line(wording)[1:-1],
        "".join("ft"[each] for each in is_word),
    )


def _cut_before(tokens: Sequence[Piece], word: int) -> int:
    """Return the index of the first token that goes with this word: opening marks do, and no others."""
    places = [index for index, token in enumerate(tokens) if token.word is not None]
    if word in (0, len(places)):
        return len(tokens) if word else 0
    earliest, cut = places[word - 1] + 1, places[word]
    # What stands between a space and the word opens it, whichever way a quotation mark faces.
    cut = next((index for index in range(cut, earliest - 1, -1) if tokens[index].space), cut)
    while cut > earliest and unicodedata.category(tokens[cut - 1].text[0]) in ("Ps", "Pi"):
        if tokens[cut].space and not tokens[cut - 1].space:
            break
        cut -= 1
    return cut
