"""Sentences as printed, with their words' times and labels: a page of a passage, or any that are named."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

from psycopg.rows import dict_row

from corpus.db.blocks import BLOCK_WORDS
from corpus.db.browsing import read_labelled_speakers, read_print
from corpus.db.connection import Connection, reading, scalar
from corpus.db.events import read_events
from corpus.errors import EmphoraError, UsageError
from corpus.labels.scores import Scale, Score, score_of
from corpus.records.pieces import Piece, pieces
from corpus.records.timing import Phone, Span
from corpus.text.verse import verse_breaks

PAGE_WORDS = 2500

_OF_EVENTS = ("sentence_id", "position", "kind", "text")
_SENTENCES = """
    select sentence_id, passage_id, book, passage, speaker, excluded,
        passage_id in (select passage_id from passages where passage_id = any(%(passages)s) and audio <> ''),
        text, tokens, is_word
    from sentences where sentence_id = any(%(ids)s)
"""
_SEGMENTS = {
    "phones": "phone_number, phone, start_s, end_s, f1_hz, f2_hz, f3_hz",
    "syllables": """syllable,
        concat(case stress when 1 then 'ˈ' when 2 then 'ˌ' end, coalesce(ipa, phones)), start_s, end_s""",
}


class ShownWord(NamedTuple):
    """The columns of `words` that a page shows."""

    sentence_id: int
    position: int
    word: str
    lowercase: str
    spoken: str | None
    status: str
    confidence: float | None
    start_s: float | None
    end_s: float | None
    syllables: int | None
    level: int | None
    emphatic: bool | None
    prominence: float | None
    print_emphasis: bool
    corrected: bool

    @property
    def score(self) -> Score | None:
        return score_of(self.level, self.prominence)


@dataclass(frozen=True)
class ShownSentence:
    """A sentence as printed, with its words. A piece's `word` is an index into `words`."""

    id: int
    passage_id: int
    book: str
    passage: str
    speaker: str | None
    excluded: bool
    has_audio: bool
    pieces: list[Piece]
    words: list[ShownWord]
    opens_paragraph: bool = False

    @property
    def span(self) -> Span | None:
        return span_of(self.words)


class ShownSegment(NamedTuple):
    """A phone or a syllable: the `number`th of the word at `position`. Only a vowel has formants."""

    position: int
    number: int
    symbol: str
    start_s: float
    end_s: float
    f1_hz: float | None = None
    f2_hz: float | None = None
    f3_hz: float | None = None


class ShownSpeaker(NamedTuple):
    """A speaker's number in the passage, from 0, and a name that is short enough to stand over a turn."""

    number: int
    name: str


@dataclass(frozen=True)
class Excerpt:
    """`details` is the passage's row of `passages`. `unmatched` holds the speech that is not in the text,
    by the position of the word that it comes before, or by None after the passage's last spoken word.
    `speakers` are those whose turns the text marks, by their full names. `events` are the transcript's marks,
    such as (laughs), by their sentence's id and then by the position of the word before them."""

    details: dict[str, Any]
    page: int
    pages: int
    sentences: list[ShownSentence]
    unmatched: dict[int | None, list[Span]]
    speakers: dict[str, ShownSpeaker]
    events: dict[int, dict[int, list[str]]]


def span_of(words: Iterable[ShownWord]) -> Span | None:
    """Return the time that the words take up, or None if none of them was spoken."""
    times = [time for word in words for time in (word.start_s, word.end_s) if time is not None]
    return Span(min(times), max(times)) if times else None


def scales_of(sentences: Iterable[ShownSentence]) -> list[Scale]:
    """Return the scales that these sentences are scored on. Passages may differ in their label method."""
    return sorted({score.scale for each in sentences for word in each.words if (score := word.score)})


def read_excerpt(
    connection: Connection,
    passage_id: int,
    page: int = 1,
    position: int | None = None,
    run: str | None = None,
    size: int | None = None,
) -> Excerpt:
    """A page of whole sentences: the one that holds the word at `position`, if that is given."""
    size = size or PAGE_WORDS
    with reading(connection, run):
        details = passage_details(connection, passage_id)
        pages = _page_of(connection, passage_id, details["words"], size) or 1
        page = min(max((position and _page_of(connection, passage_id, position, size)) or page, 1), pages)
        first = (page - 1) * size + 1
        sentences = sentences_where(
            connection,
            passage_id,
            "position between %s and %s and position - number + 1 between %s and %s",
            [first, first + size + BLOCK_WORDS, first, first + size - 1],
        )
        unmatched = _unmatched(connection, passage_id, [word for each in sentences for word in each.words])
        speakers = {
            name: ShownSpeaker(number, label if name.endswith(f":{label}") else name)
            for number, (name, label) in enumerate(read_labelled_speakers(connection, passage_id))
        }
        sentences, events = _in_paragraphs(connection, sentences), _events(connection, passage_id)
        return Excerpt(details, page, pages, sentences, unmatched, speakers, events)


def read_sentences(
    connection: Connection, ids: Iterable[int], run: str | None = None
) -> dict[int, ShownSentence]:
    """Read those of the sentences that the run shows, by id."""
    with reading(connection, run):
        return {each.id: each for each in _sentences(connection, "sentence_id = any(%s)", [list(ids)])}


def read_phones(connection: Connection, sentence_id: int, run: str | None = None) -> list[Phone]:
    with reading(connection, run):
        query = "select phone, start_s, end_s from phones where sentence_id = %s order by start_s"
        return list(map(Phone._make, connection.execute(query, [sentence_id])))


def read_segments_of(
    connection: Connection, sentence: ShownSentence, unit: str, run: str | None = None
) -> list[ShownSegment]:
    if unit not in _SEGMENTS:
        raise UsageError("a sentence's segments are its phones or its syllables")
    query = f"""
        select position, {_SEGMENTS[unit]} from {unit}
        where passage_id = %s and sentence_id = %s and end_s - start_s is not null order by 1, 2
    """
    with reading(connection, run):
        return [ShownSegment(*row) for row in connection.execute(query, [sentence.passage_id, sentence.id])]


def passage_details(connection: Connection, passage_id: int) -> dict[str, Any]:
    cursor = connection.cursor(row_factory=dict_row)
    if found := cursor.execute("select * from passages where passage_id = %s", [passage_id]).fetchone():
        return found
    run = scalar(connection, "select current_setting('emphora.run', true)")
    raise EmphoraError(f"{f'the run {run!r}' if run else 'the corpus'} has no passage {passage_id}")


def sentences_where(
    connection: Connection, passage_id: int, condition: str, parameters: list[Any]
) -> list[ShownSentence]:
    """Read a passage's sentences by a condition on `words`, which must take each whole or not at all."""
    return _sentences(connection, f"passage_id = %s and {condition}", [passage_id, *parameters])


def _sentences(connection: Connection, condition: str, parameters: list[Any]) -> list[ShownSentence]:
    query = (
        f"select passage_id, {', '.join(ShownWord._fields)} from words where {condition} order by position"
    )
    words: defaultdict[int, list[ShownWord]] = defaultdict(list)
    passages = set()
    for row in connection.execute(query, parameters, prepare=False).fetchall():
        words[row[1]].append(ShownWord._make(row[1:]))
        passages.add(row[0])
    if not words:
        return []
    rows = connection.execute(_SENTENCES, {"ids": list(words), "passages": list(passages)}, prepare=False)
    found = {}
    for *about, text, tokens, is_word in rows:
        fields: list[Any] = [*about, list(pieces(text, tokens, is_word)), words[about[0]]]
        found[about[0]] = ShownSentence(*fields)
    return [found[sentence_id] for sentence_id in words]


def _page_of(connection: Connection, passage_id: int, position: int, size: int) -> int | None:
    """Return the page of the word at `position`. A sentence is on the page of its first word."""
    query = "select position - number from words where passage_id = %s and position = %s"
    before: int | None = scalar(connection, query, passage_id, position)
    return None if before is None else before // size + 1


def _in_paragraphs(connection: Connection, sentences: list[ShownSentence]) -> list[ShownSentence]:
    if not sentences:
        return []
    text, first, tokens, stops = read_print(connection, [each.id for each in sentences])
    starts = [each[0] for each in tokens]
    # In text that is wrapped, only a blank line ends a paragraph.
    wrapped = any(
        "\n" in text[start - first : stop - first] for start, stop in zip(starts, stops, strict=True)
    )
    gaps = (text[stop - first : start - first] for stop, start in zip(stops, starts[1:], strict=False))
    opens = [
        gap.count("\n") > wrapped or "\u2029" in gap or before.speaker != after.speaker
        for gap, (before, after) in zip(gaps, pairwise(sentences), strict=True)
    ]
    lines = [first + offset for offset in verse_breaks(text)] if wrapped else []
    return [
        replace(each, opens_paragraph=it, pieces=_in_lines(each.pieces, offsets, lines, None if it else stop))
        for each, it, offsets, stop in zip(sentences, [True, *opens], tokens, [first, *stops], strict=False)
    ]


def _in_lines(pieces: list[Piece], offsets: list[int], lines: list[int], after: int | None) -> list[Piece]:
    """Put a break before each token that opens a line of verse. The sentence before ended at `after`."""
    if not lines:
        return pieces
    line = [bisect_right(lines, offset) for offset in [offsets[0] if after is None else after - 1, *offsets]]
    return [
        piece._replace(space="\n") if before < own else piece
        for piece, (before, own) in zip(pieces, pairwise(line), strict=True)
    ]


def _events(connection: Connection, passage_id: int) -> dict[int, dict[int, list[str]]]:
    events: dict[int, dict[int, list[str]]] = {}
    for sentence, position, kind, text in read_events(connection, [passage_id], _OF_EVENTS):
        if kind != "timestamp":
            events.setdefault(sentence, {}).setdefault(position, []).append(text)
    return events


def _unmatched(
    connection: Connection, passage_id: int, words: list[ShownWord]
) -> dict[int | None, list[Span]]:
    query = "select start_s, end_s from unmatched_speech where passage_id = %s order by 1"
    spans = list(map(Span._make, connection.execute(query, [passage_id])))
    timed = sorted((word.start_s, word.position) for word in words if word.start_s is not None)
    if not spans or not timed:
        return {}
    [(earlier_s, goes_on)] = connection.execute(
        """
        select max(start_s) filter (where position < %s), bool_or(position > %s)
        from words where passage_id = %s and status <> 'unspoken'
        """,
        [words[0].position, words[-1].position, passage_id],
    )
    placed: defaultdict[int | None, list[Span]] = defaultdict(list)
    for span in spans:
        following = bisect_left(timed, (span.start_s,))
        if (earlier_s is None or span.start_s > earlier_s) and (following < len(timed) or not goes_on):
            placed[timed[following][1] if following < len(timed) else None].append(span)
    return dict(placed)
