"""Read and write corrections, and the layer that they make over an alignment."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, cached_property
from operator import attrgetter
from typing import Any, NamedTuple

from corpus.db.connection import Connection, scalar
from corpus.db.copy import copy_rows, float_array, int_array, mask, reserve_ids, typed
from corpus.db.phones import moved_phones
from corpus.db.wordings import ensure_wording
from corpus.records.timing import MovedPhones, Phone

_CORRECTION = typed(
    int4="id passage_id wording_id first_word last_word phone_number",
    text="audio_digest kind text was author source phones",
    bool="emphatic shared",
    float8="time_s",
    timestamptz="created_at",
)
_PLACEMENT = typed(int4="alignment_id correction_id sentence_id position last_position", bool="replaced")
_BLOCK_CORRECTION = typed(
    int4="alignment_id block_id",
    encoded="relabelled emphatic corrected excluded excluded_sentences slots positions "
    "starts ends run_starts run_ends phone_positions phone_run_times phone_times",
)
_CORRECTIONS = """
    select
        id, kind::text, first_word, last_word, text, emphatic, time_s, shared, phone_number, phones,
        audio_digest, wording_id
    from store.correction
"""


class StoredWord(NamedTuple):
    """A word as its alignment run left it. Its index among the passage's words is its position less one."""

    text: str
    lowercase: str
    block_id: int
    slot: int | None
    sentence_id: int
    speaker_id: int
    status: str
    start_s: float | None
    end_s: float | None

    def time(self, edge: str) -> float:
        time_s = self.start_s if edge == "start" else self.end_s
        assert time_s is not None
        return time_s


class Aligned(NamedTuple):
    """One alignment of a passage. `wording` is its words in lower case, to which corrections are anchored.

    `phones_of` reads the uncorrected phones of the word with an index.
    """

    id: int
    passage_id: int
    audio_digest: str | None
    duration_s: float
    words: list[StoredWord]
    wording: tuple[str, ...]
    phones_of: Callable[[int], list[Phone]]

    def block(self, block_id: int) -> range:
        """Return the indexes of a block's words."""
        key = attrgetter("block_id")
        return range(bisect_left(self.words, block_id, key=key), bisect_right(self.words, block_id, key=key))


class AutomaticLabel(NamedTuple):
    """A word's automatic label. Level 0 is none. `scored` says that the run labels by prominence."""

    level: int
    emphatic: bool
    scored: bool
    prominence: float | None


class Edit(NamedTuple):
    """A correction to be made. Its words are given by position.

    With a `phone_number` it moves the end of that phone of the word, where the two `phones` meet.
    """

    kind: str
    first_word: int
    last_word: int
    text: str
    was: str | None = None
    emphatic: bool | None = None
    time_s: float | None = None
    shared: bool = False
    phone_number: int | None = None
    phones: str | None = None


class Correction(NamedTuple):
    id: int
    kind: str
    first_word: int
    last_word: int
    text: str
    emphatic: bool | None
    time_s: float | None
    shared: bool
    phone_number: int | None
    phones: str | None
    audio_digest: str | None
    wording: tuple[str, ...]


class Setting(NamedTuple):
    """A corrected label or time, or True for an exclusion, and the id of the correction that set it."""

    value: bool | float
    by: int


@dataclass
class Marks:
    """What corrections set: labels, spans and phones by a word's index, and excluded sentences by id."""

    labels: dict[int, bool] = field(default_factory=dict)
    spans: dict[int, tuple[float, float]] = field(default_factory=dict)
    excluded: set[int] = field(default_factory=set)
    phones: MovedPhones = field(default_factory=dict)


@dataclass
class Layer(Marks):
    """The marks that some corrections make on an alignment, and what became of each correction.

    Each is either `placed`, on the words with these indexes, or `refused`. Those `standing` are not replaced.
    `settings` has all that they set, by the kind of correction and the word's index or the sentence's id.
    """

    placed: dict[int, list[int]] = field(default_factory=dict)
    refused: dict[int, str] = field(default_factory=dict)
    settings: dict[tuple[str, int], Setting] = field(default_factory=dict)

    @cached_property
    def standing(self) -> set[int]:
        return {setting.by for setting in self.settings.values()}


def read_aligned(connection: Connection, alignment_id: int) -> Aligned:
    [(passage_id, recording, duration_s)] = connection.execute(
        """
        select alignment.passage_id, coalesce(timeline, recording), duration_s
        from store.alignment join store.revision on revision.id = revision_id where alignment.id = %s
        """,
        [alignment_id],
    )
    rows = connection.execute(
        """
        select word, lowercase, block_id, slot, sentence_id, speaker_id, status::text, start_s, end_s
        from store.block join store.word on block_id = block.id where alignment_id = %s order by position
        """,
        [alignment_id],
        binary=True,
    )
    words = list(map(StoredWord._make, rows.fetchall()))
    wording = tuple(word.lowercase for word in words)

    @cache
    def phones_of(index: int) -> list[Phone]:
        query = """
            select symbol, start_s, end_s
            from store.sentence_phones, store.each_phone(positions, symbols, starts, ends)
            where (block_id, sentence_id, position) = (%s, %s, %s) order by nth
        """
        key = [words[index].block_id, words[index].sentence_id, index + 1]
        return list(map(Phone._make, connection.execute(query, key, binary=True)))

    return Aligned(alignment_id, passage_id, recording, duration_s, words, wording, phones_of)


def read_corrections(
    connection: Connection, passage_id: int, at: datetime | None = None, undone: bool = False
) -> list[Correction]:
    """Return those that stand, now or `at` a time. With `undone`, return the undone ones too."""
    condition = """
        , coalesce(%s::timestamptz, 'infinity') as moment
        where passage_id = %s and created_at <= moment and (undone_at is null or undone_at > moment or %s)
    """
    return _read(connection, condition, at, passage_id, undone)


def read_correction(connection: Connection, correction_id: int) -> Correction:
    return _read(connection, "where id = %s", correction_id)[0]


def read_placed(
    connection: Connection, aligned: Aligned, kinds: Sequence[str], near: range
) -> list[Correction]:
    """Return the standing corrections of these kinds that are placed on or around the words `near`."""
    condition = """
        where kind::text = any(%s) and undone_at is null and id = any(array(
            select correction_id from store.placement
            where alignment_id = %s and last_position > %s and position <= %s
        ))
    """
    return _read(connection, condition, list(kinds), aligned.id, near.start, near.stop)


def read_unplaced_boundaries(connection: Connection, aligned: Aligned) -> list[Correction]:
    """Return the standing corrections of boundaries that have no place in this alignment."""
    condition = """
        where id = any(array(
            select id from store.correction where passage_id = %s and time_s is not null and undone_at is null
            except select correction_id from store.placement where alignment_id = %s
        ))
    """
    return _read(connection, condition, aligned.passage_id, aligned.id)


def _read(connection: Connection, condition: str, *parameters: object) -> list[Correction]:
    rows = connection.execute(_CORRECTIONS + condition, parameters).fetchall()
    query = "select id, words from store.wording where id = any(%b::int[])"
    found = connection.execute(query, [list({row[-1] for row in rows})], binary=True)
    wordings = {wording_id: tuple(words) for wording_id, words in found}
    return [Correction._make((*row[:-1], wordings[row[-1]])) for row in rows]


def read_word_labels(connection: Connection, alignment_id: int, run_id: int) -> dict[int, AutomaticLabel]:
    """Return a run's own label of each spoken word, by its position."""
    query = """
        select
            position, get_byte(levels, slot), get_bit(emphatic, slot) = 1, prominence is not null,
            store.amount(prominence, slot)
        from store.block_label join store.word using (block_id)
        where (alignment_id, run_id) = (%s, %s) and slot is not null
    """
    rows = connection.execute(query, [alignment_id, run_id], binary=True)
    return {position: AutomaticLabel._make(label) for position, *label in rows}


def read_sentence_texts(connection: Connection, alignment_id: int) -> dict[int, tuple[str, str | None]]:
    """Return each sentence's text and speaker, by its id.

    A speaker who has only the book's title is None, since exported TextGrids call that one `unknown`.
    """
    query = """
        select sentence.id, text, case when label <> '' or reader is not null then speaker.name end
        from store.alignment join store.sentence using (transcript_id)
        join store.speaker on speaker.id = speaker_id
        join store.passage on passage.id = speaker.passage_id join store.book on book.id = book_id
        where alignment.id = %s
    """
    return {number: (text, speaker) for number, text, speaker in connection.execute(query, [alignment_id])}


def recording_path(connection: Connection, passage_id: int) -> str | None:
    path: str | None = scalar(connection, "select audio from passages where passage_id = %s", passage_id)
    return path


def write_corrections(
    connection: Connection,
    aligned: Aligned,
    edits: Sequence[Edit],
    author: str,
    source: str | None,
    at: datetime,
) -> list[int]:
    wording_id = ensure_wording(connection, aligned.wording)
    first = reserve_ids(connection, "store.correction", len(edits))
    common: dict[str, object] = {
        "passage_id": aligned.passage_id,
        "wording_id": wording_id,
        "audio_digest": aligned.audio_digest,
    }
    common |= {"author": author, "source": source, "created_at": at}
    records = ({"id": number, **common, **edit._asdict()} for number, edit in enumerate(edits, first))
    copy_rows(connection, "store.correction", _CORRECTION, ([r[c] for c in _CORRECTION] for r in records))
    return list(range(first, first + len(edits)))


def mark_undone(connection: Connection, ids: Sequence[int], author: str, at: datetime) -> set[int]:
    """Record who undid these corrections and when, and return their passages."""
    query = """
        update store.correction set undone_by = %s, undone_at = %s where id = any(%b::int[])
        returning passage_id
    """
    return {passage_id for (passage_id,) in connection.execute(query, [author, at, list(ids)])}


def read_undone(connection: Connection, ids: Sequence[int]) -> dict[int, bool]:
    """Say of each of these corrections that exists whether it is undone."""
    query = "select id, undone_at is not null from store.correction where id = any(%s::numeric[])"
    return dict(connection.execute(query, [list(ids)]).fetchall())


def last_action(connection: Connection, author: str) -> list[int]:
    """Return the standing corrections that an author made last, in one command."""
    query = """
        select id from store.correction where author = %(author)s and undone_at is null and created_at = (
            select created_at from store.correction where author = %(author)s and undone_at is null
            order by id desc limit 1
        )
        order by id
    """
    return [number for (number,) in connection.execute(query, {"author": author})]


def alignments_of(connection: Connection, passages: Collection[int]) -> list[int]:
    query = "select id from store.alignment where passage_id = any(%b::int[]) order by id"
    return [number for (number,) in connection.execute(query, [list(passages)])]


def with_corrections(connection: Connection, alignments: Sequence[int]) -> list[int]:
    """Return those of the alignments whose passages have ever been corrected."""
    query = """
        select id from store.alignment
        where id = any(%b::int[])
            and exists (select from store.correction where passage_id = alignment.passage_id)
    """
    return [number for (number,) in connection.execute(query, [list(alignments)])]


def sentence_text(connection: Connection, sentence_id: int) -> str:
    return str(scalar(connection, "select text from store.sentence where id = %s", sentence_id))


def shown_alignment(connection: Connection, passage_id: int) -> int:
    return int(scalar(connection, "select alignment_id from store.shown where passage_id = %s", passage_id))


def shown_labels(connection: Connection, passage_id: int) -> tuple[Any, ...] | None:
    """Return a labelled passage's alignment and label run, and when its corrections last changed."""
    query = """
        select alignment_id, label_run_id, (
            select max(greatest(created_at, undone_at)) from store.correction
            where passage_id = shown.passage_id
        )
        from store.shown where passage_id = %s and label_run_id is not null
    """
    return connection.execute(query, [passage_id]).fetchone()


def is_labelled(connection: Connection, alignment_id: int, run_id: int) -> bool:
    query = "select true from store.labelling where (alignment_id, run_id) = (%s, %s)"
    return bool(scalar(connection, query, alignment_id, run_id))


def write_placements(
    connection: Connection, aligned: Aligned, layer: Layer, only: Collection[int] | None = None
) -> None:
    """Replace the alignment's placements with the layer's: all of them, or `only` these corrections'."""
    if only is None:
        connection.execute("delete from store.placement where alignment_id = %s", [aligned.id])
    else:
        query = "delete from store.placement where alignment_id = %s and correction_id = any(%b::int[])"
        connection.execute(query, [aligned.id, list(only)])
    rows = (
        (
            aligned.id,
            number,
            aligned.words[at[0]].sentence_id,
            at[0] + 1,
            at[-1] + 1,
            number not in layer.standing,
        )
        for number, at in layer.placed.items()
        if only is None or number in only
    )
    copy_rows(connection, "store.placement", _PLACEMENT, rows)


def read_marks(connection: Connection, aligned: Aligned, blocks: Collection[int]) -> Marks:
    """Return what stored corrections set in these blocks."""
    query = """
        select block_id, relabelled::text, emphatic::text, excluded_sentences, positions, starts, ends,
            phone_positions, phone_run_times, phone_times
        from store.block_correction where block_id = any(%b::int[])
    """
    marks = Marks()
    for block_id, relabelled, emphatic, excluded, positions, starts, ends, *phones in connection.execute(
        query, [list(blocks)], binary=True
    ):
        timed = (index for index in aligned.block(block_id) if aligned.words[index].slot is not None)
        flags = zip(timed, relabelled, emphatic, strict=True)
        marks.labels |= {index: label == "1" for index, is_set, label in flags if is_set == "1"}
        marks.spans |= {
            position - 1: (start, end) for position, start, end in zip(positions, starts, ends, strict=True)
        }
        marks.excluded.update(excluded)
        marks.phones |= {position - 1: times for position, times in moved_phones([phones]).items()}
    return marks


def write_marks(connection: Connection, aligned: Aligned, marks: Marks, blocks: Collection[int]) -> None:
    """Replace what stored corrections set in these blocks."""
    connection.execute("delete from store.block_correction where block_id = any(%b::int[])", [list(blocks)])
    copy_rows(connection, "store.block_correction", _BLOCK_CORRECTION, _blocks(aligned, marks, blocks))


def _blocks(aligned: Aligned, marks: Marks, blocks: Collection[int]) -> Iterator[tuple[Any, ...]]:
    words, corrected = aligned.words, marks.labels.keys() | marks.spans.keys()
    for block_id in sorted(blocks):
        indexes = aligned.block(block_id)
        excluded = sorted({words[index].sentence_id for index in indexes} & marks.excluded)
        if not excluded and corrected.isdisjoint(indexes):
            continue
        slots = {index: slot for index in indexes if (slot := words[index].slot) is not None}
        retimed = [index for index in slots if index in marks.spans]
        inside = [(index + 1, *pair) for index in retimed for pair in marks.phones.get(index, {}).items()]
        yield (
            aligned.id,
            block_id,
            mask([index in marks.labels for index in slots]),
            mask([marks.labels.get(index, False) for index in slots]),
            mask([index in corrected for index in slots]),
            mask([words[index].sentence_id in marks.excluded for index in slots]),
            int_array(excluded),
            int_array([slots[index] for index in retimed]),
            int_array([index + 1 for index in retimed]),
            *(float_array([marks.spans[index][side] for index in retimed]) for side in (0, 1)),
            *(float_array([words[index].time(edge) for index in retimed]) for edge in ("start", "end")),
            int_array([position for position, _, _ in inside]),
            *(float_array([each[side] for each in inside]) for side in (1, 2)),
        )
