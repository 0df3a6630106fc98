"""Read and write corrections, and the layer that they make over an alignment."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

from corpus.db.connection import Connection, scalar
from corpus.db.copy import copy_rows, float_array, int_array, mask, reserve_ids, typed
from corpus.db.runs import digest_of

_CORRECTION = typed(
    int4="id passage_id wording_id first_word last_word",
    text="audio_digest kind text was author source",
    bool="emphatic shared",
    float8="time_s",
    timestamptz="created_at",
)
_PLACEMENT = typed(int4="alignment_id correction_id sentence_id position", bool="replaced")
_BLOCK_CORRECTION = typed(
    int4="alignment_id block_id",
    encoded="relabelled emphatic corrected excluded excluded_sentences slots positions "
    "starts ends run_starts run_ends",
)


class StoredWord(NamedTuple):
    """As its run left it. Its index among the passage's words is its position less one."""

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
    id: int
    passage_id: int
    audio_digest: str | None
    duration_s: float
    words: list[StoredWord]
    wording: tuple[str, ...]


class Edit(NamedTuple):
    """A correction to be made. Its words are given by position."""

    kind: str
    first_word: int
    last_word: int
    text: str
    was: str | None = None
    emphatic: bool | None = None
    time_s: float | None = None
    shared: bool = False


class Correction(NamedTuple):
    id: int
    kind: str
    first_word: int
    last_word: int
    text: str
    emphatic: bool | None
    time_s: float | None
    shared: bool
    audio_digest: str | None
    wording: tuple[str, ...]


class Setting(NamedTuple):
    """A corrected label or time, or True for an exclusion, and the id of the correction that set it."""

    value: bool | float
    by: int


@dataclass
class Layer:
    """Labels and spans by a word's index; the correction that excludes a sentence, by the sentence's id.

    Each correction is either `placed`, at its first word, or `refused`. Those `standing` are not replaced.
    `settings` has all that they set, by the kind of correction and the word's index or the sentence's id.
    """

    labels: dict[int, bool] = field(default_factory=dict)
    spans: dict[int, tuple[float, float]] = field(default_factory=dict)
    excluded: dict[int, int] = field(default_factory=dict)
    placed: dict[int, int] = field(default_factory=dict)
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
    return Aligned(alignment_id, passage_id, recording, duration_s, words, wording)


def read_corrections(
    connection: Connection, passage_id: int, at: datetime | None = None, undone: bool = False
) -> list[Correction]:
    """Return those that stand, now or `at` a time. With `undone`, return the undone ones too."""
    rows = connection.execute(
        """
        select id, kind::text, first_word, last_word, text, emphatic, time_s, shared, audio_digest, wording_id
        from store.correction, coalesce(%s::timestamptz, 'infinity') as moment
        where passage_id = %s and created_at <= moment and (undone_at is null or undone_at > moment or %s)
        """,
        [at, passage_id, undone],
    ).fetchall()
    query = "select id, words from store.wording where id = any(%b::int[])"
    found = connection.execute(query, [list({row[-1] for row in rows})], binary=True)
    wordings = {wording_id: tuple(words) for wording_id, words in found}
    return [Correction._make((*row[:-1], wordings[row[-1]])) for row in rows]


def read_labelled_sentences(
    connection: Connection, alignment_id: int, run_id: int
) -> dict[int, tuple[Any, ...]]:
    """Return each sentence's text and speaker, and its block's levels, labels and any prominence by slot."""
    rows = connection.execute(
        """
        select block.id, label.levels, label.emphatic::text, case when label.prominence is not null then
            array(select store.amount(prominence, slot - 1) from generate_subscripts(prominence, 1) as slot)
        end
        from store.block join store.block_label as label on (label.block_id, label.run_id) = (block.id, %s)
        where block.alignment_id = %s
        """,
        [run_id, alignment_id],
    )
    labels = {block_id: rest for block_id, *rest in rows}
    rows = connection.execute(
        """
        select sentence.id, text, speaker.name, block.id
        from store.block
        join store.aligned_sentence on aligned_sentence.block_id = block.id
        join store.sentence on sentence.id = sentence_id
        join store.speaker on speaker.id = speaker_id
        where block.alignment_id = %s
        """,
        [alignment_id],
    )
    return {
        number: (text, speaker, *labels[block]) for number, text, speaker, block in rows if block in labels
    }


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
    digest = digest_of(aligned.wording)
    wording_id = scalar(connection, "select id from store.wording where digest = %s", digest) or scalar(
        connection,
        "insert into store.wording (digest, words) values (%s, %b) returning id",
        *(digest, list(aligned.wording)),
    )
    first = reserve_ids(connection, "store.correction", len(edits))
    common = {
        "passage_id": aligned.passage_id,
        "wording_id": wording_id,
        "audio_digest": aligned.audio_digest,
    }
    common |= {"author": author, "source": source, "created_at": at}
    records = ({"id": number, **common, **edit._asdict()} for number, edit in enumerate(edits, first))
    copy_rows(connection, "store.correction", _CORRECTION, ([r[c] for c in _CORRECTION] for r in records))
    return list(range(first, first + len(edits)))


def write_layer(connection: Connection, aligned: Aligned, layer: Layer) -> None:
    """In place of the alignment's last."""
    for table in ("placement", "block_correction"):
        connection.execute(f"delete from store.{table} where alignment_id = %s", [aligned.id])
    placements = (
        (aligned.id, number, aligned.words[index].sentence_id, index + 1, number not in layer.standing)
        for number, index in layer.placed.items()
    )
    copy_rows(connection, "store.placement", _PLACEMENT, placements)
    copy_rows(connection, "store.block_correction", _BLOCK_CORRECTION, _blocks(aligned, layer))


def _blocks(aligned: Aligned, layer: Layer) -> Iterator[tuple[Any, ...]]:
    words, corrected = aligned.words, layer.labels.keys() | layer.spans.keys()
    for block_id, group in groupby(range(len(words)), lambda index: words[index].block_id):
        indexes = list(group)
        excluded = sorted({words[index].sentence_id for index in indexes} & layer.excluded.keys())
        if not excluded and corrected.isdisjoint(indexes):
            continue
        slots = {index: slot for index in indexes if (slot := words[index].slot) is not None}
        retimed = [index for index in slots if index in layer.spans]
        yield (
            aligned.id,
            block_id,
            mask([index in layer.labels for index in slots]),
            mask([layer.labels.get(index, False) for index in slots]),
            mask([index in corrected for index in slots]),
            mask([words[index].sentence_id in layer.excluded for index in slots]),
            int_array(excluded),
            int_array([slots[index] for index in retimed]),
            int_array([index + 1 for index in retimed]),
            *(float_array([layer.spans[index][side] for index in retimed]) for side in (0, 1)),
            *(float_array([words[index].time(edge) for index in retimed]) for edge in ("start", "end")),
        )
