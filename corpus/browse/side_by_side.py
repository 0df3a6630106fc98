"""A page of one passage under two runs, with what differs from word to word."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from corpus.browse.excerpts import (
    Excerpt,
    ShownSentence,
    ShownWord,
    passage_details,
    read_excerpt,
    sentences_where,
    span_of,
)
from corpus.db.blocks import BLOCK_WORDS
from corpus.db.browsing import runs_of_passage
from corpus.db.connection import Connection, reading, show_run
from corpus.runs.diff import same_words, shifts

# A boundary that moves by less is the same to the ear.
AUDIBLE_SHIFT_S = 0.02
PAGE_WORDS = 1200
_MARGIN_S = 20


class WordDifference(NamedTuple):
    """`kind` is the gravest of: alone (the other run lacks the word), status, label, moved, score."""

    kind: str
    other: ShownWord | None


@dataclass(frozen=True)
class SideBySide:
    """`excerpt` is the page under run A. The differences of each side are by the word's position."""

    excerpt: Excerpt
    rows: list[tuple[ShownSentence, list[ShownSentence]]]
    in_a: dict[int, WordDifference]
    in_b: dict[int, WordDifference]

    @property
    def kinds(self) -> Counter[str]:
        """The number of the page's words with each kind of difference."""
        kinds = Counter(difference.kind for difference in self.in_a.values())
        return kinds + Counter(each.kind for each in self.in_b.values() if each.kind == "alone")

    @property
    def differing_rows(self) -> list[tuple[ShownSentence, list[ShownSentence]]]:
        return [
            (a, others)
            for a, others in self.rows
            if any(word.position in self.in_a for word in a.words)
            or any(word.position in self.in_b for b in others for word in b.words)
        ]


def runs_covering(connection: Connection, passage_id: int) -> list[str]:
    with reading(connection):
        return runs_of_passage(connection, passage_id)


def side_by_side(connection: Connection, passage_id: int, a: str, b: str, page: int = 1) -> SideBySide:
    with reading(connection):
        excerpt = read_excerpt(connection, passage_id, page, run=a, size=PAGE_WORDS)
        show_run(connection, b)
        passage_details(connection, passage_id)
        others = _same_stretch(connection, passage_id, excerpt)
    words_a = [word for each in excerpt.sentences for word in each.words]
    words_b = [word for each in others for word in each.words]
    pairs = list(same_words(words_a, words_b))
    if pairs:  # what lies beyond the last words in common belongs to the next page, or the one before
        first = pairs[0][1].position if excerpt.page > 1 else 0
        last = pairs[-1][1].position if excerpt.page < excerpt.pages else words_b[-1].position
        words_b = [word for word in words_b if first <= word.position <= last]
        others = [each for each in others if words_b[0].sentence_id <= each.id <= words_b[-1].sentence_id]
    in_a, in_b = (
        {word.position: WordDifference("alone", None) for word in side} for side in (words_a, words_b)
    )
    partner: dict[int, int] = {}
    for word_a, word_b in pairs:
        partner.setdefault(word_b.sentence_id, word_a.sentence_id)
        if kind := _difference(word_a, word_b):
            in_a[word_a.position], in_b[word_b.position] = (
                WordDifference(kind, word_b),
                WordDifference(kind, word_a),
            )
        else:
            del in_a[word_a.position], in_b[word_b.position]
    beside: defaultdict[int, list[ShownSentence]] = defaultdict(list)
    row = excerpt.sentences[0].id
    for sentence in others:
        row = partner.get(sentence.id, row)
        beside[row].append(sentence)
    return SideBySide(excerpt, [(each, beside[each.id]) for each in excerpt.sentences], in_a, in_b)


def count_differences(connection: Connection, passage_id: int, a: str, b: str) -> Counter[str]:
    sides = []
    with reading(connection):
        for run in (a, b):
            show_run(connection, run)
            sentences = sentences_where(connection, passage_id, "true", [])
            sides.append([word for each in sentences for word in each.words])
    pairs = list(same_words(*sides))
    kinds = Counter(filter(None, (_difference(*pair) for pair in pairs)))
    return kinds + Counter(alone=sum(map(len, sides)) - 2 * len(pairs))


def _same_stretch(connection: Connection, passage_id: int, excerpt: Excerpt) -> list[ShownSentence]:
    """Read the excerpt's sentences under the other run or, if it has other sentences, those at that time."""
    ids = [each.id for each in excerpt.sentences]
    if same := sentences_where(connection, passage_id, "sentence_id = any(%s)", [ids]):
        return same
    words = [word for each in excerpt.sentences for word in each.words]
    if (span := span_of(words)) is None:
        nearby = [words[0].position - BLOCK_WORDS, words[-1].position + BLOCK_WORDS]
        return sentences_where(connection, passage_id, "position - number between %s and %s", nearby)
    [bounds] = connection.execute(
        """
        select coalesce(max(sentence_id) filter (where end_s < %s), min(sentence_id)),
            coalesce(min(sentence_id) filter (where start_s > %s), max(sentence_id))
        from sentences where passage_id = %s
        """,
        [
            span.start_s - _MARGIN_S if excerpt.page > 1 else -math.inf,
            span.end_s + _MARGIN_S if excerpt.page < excerpt.pages else math.inf,
            passage_id,
        ],
    )
    return sentences_where(connection, passage_id, "sentence_id between %s and %s", list(bounds))


def _difference(a: ShownWord, b: ShownWord) -> str | None:
    if a.status != b.status:
        return "status"
    if bool(a.emphatic) != bool(b.emphatic):
        return "label"
    if any(round(shift, 6) >= AUDIBLE_SHIFT_S for shift in shifts(a, b)):
        return "moved"
    # A level and a prominence cannot be compared.
    if a.score and b.score and a.score.scale == b.score.scale and a.score.text != b.score.text:
        return "score"
    return None
