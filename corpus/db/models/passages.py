"""The tables behind the views. The migrations make them, and a test holds the two equal."""

from datetime import datetime
from typing import Annotated, Any

from sqlalchemy import (
    ARRAY,
    Boolean,
    CheckConstraint,
    Computed,
    DateTime,
    Double,
    Enum,
    ForeignKey,
    ForeignKeyConstraint,
    Identity,
    Index,
    Integer,
    MetaData,
    SmallInteger,
    Text,
    UniqueConstraint,
    func,
)
from sqlalchemy.dialects.postgresql import BIT, JSONB
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, registry

from corpus.db.blocks import BLOCK_WORDS
from corpus.records.timing import Status

WORD_STATUS = Enum(*(status.value for status in Status), name="word_status", schema="store")

Id = Annotated[int, mapped_column(Identity(), primary_key=True)]
Key = Annotated[int, mapped_column(primary_key=True)]
Mask = Annotated[str, mapped_column(BIT(varying=True))]
Masks = Annotated[list[str], mapped_column(ARRAY(BIT(varying=True)))]


def owner(table: str, primary_key: bool = False) -> Any:
    """A column for the row that this one belongs to, and is deleted with."""
    return mapped_column(ForeignKey(f"{table}.id", ondelete="CASCADE"), primary_key=primary_key)


def owned_by(table: str, **columns: str) -> ForeignKeyConstraint:
    theirs = [f"{table}.{column}" for column in columns.values()]
    return ForeignKeyConstraint(list(columns), theirs, ondelete="CASCADE")


def equal(name: str, measure: str, first: str, *others: str) -> CheckConstraint:
    rest = ", ".join(f"{measure}({other})" for other in others)
    return CheckConstraint(f"{measure}({first}) = all(array[{rest}])", name)


class Base(DeclarativeBase):
    metadata = MetaData(schema="store")
    registry = registry(
        metadata=metadata,
        type_annotation_map={
            str: Text,
            float: Double,
            datetime: DateTime(timezone=True),
            dict[str, Any]: JSONB,
            list[str]: ARRAY(Text),
            list[int]: ARRAY(Integer),
            list[bool]: ARRAY(Boolean),
            list[float]: ARRAY(Double),
        },
    )


class RunTable(Base):
    """A recipe. `chosen_at` says when a label run was last made or put to use."""

    __tablename__ = "run"
    __table_args__ = (UniqueConstraint("id", "kind"), CheckConstraint("name <> ''"))
    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[str]
    parameters: Mapped[dict[str, Any]]
    digest: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[datetime] = mapped_column(server_default=func.now())
    chosen_at: Mapped[datetime | None]


class RunParentTable(Base):
    """A measure or label run has several parents where aligned and imported passages share a corpus."""

    __tablename__ = "run_parent"
    run_id: Mapped[int] = owner("run", primary_key=True)
    parent_id: Mapped[int] = owner("run", primary_key=True)


class RestrictedRoleTable(Base):
    """The login role that can only read the views."""

    __tablename__ = "reader"
    role: Mapped[str] = mapped_column(primary_key=True)
    password: Mapped[str]


class BookTable(Base):
    __tablename__ = "book"
    __table_args__ = (UniqueConstraint("title", "reader", postgresql_nulls_not_distinct=True),)
    id: Mapped[Id]
    title: Mapped[str]
    reader: Mapped[str | None]
    author: Mapped[str | None]
    genre: Mapped[str | None]
    language: Mapped[str]
    license: Mapped[str | None]
    source: Mapped[str | None]
    given_by: Mapped[dict[str, str] | None] = mapped_column(JSONB)  # for each column, a book.toml's path


class PassageTable(Base):
    """A named recording, and its one current alignment, labelling and measuring."""

    __tablename__ = "passage"
    __table_args__ = (
        UniqueConstraint("book_id", "name"),
        CheckConstraint(
            "alignment_id is not null or num_nonnulls(label_run_id, measure_run_id) = 0",
            "runs_need_an_alignment",
        ),
        ForeignKeyConstraint(
            ["alignment_id", "id"],
            ["alignment.id", "alignment.passage_id"],
            "current_alignment",
            use_alter=True,
        ),
        ForeignKeyConstraint(
            ["alignment_id", "label_run_id"],
            ["labelling.alignment_id", "labelling.run_id"],
            "current_labels",
            use_alter=True,
        ),
        ForeignKeyConstraint(
            ["alignment_id", "measure_run_id"],
            ["measuring.alignment_id", "measuring.run_id"],
            "current_measures",
            use_alter=True,
        ),
        Index("passage_alignment_id_idx", "alignment_id"),
    )
    id: Mapped[Id]
    book_id: Mapped[int] = mapped_column(ForeignKey("book.id"))
    name: Mapped[str]
    chapter: Mapped[str]
    alignment_id: Mapped[int | None]
    label_run_id: Mapped[int | None]
    measure_run_id: Mapped[int | None]


class SpeakerTable(Base):
    """A voice in one passage. The label is empty where the text has no turns."""

    __tablename__ = "speaker"
    __table_args__ = (
        UniqueConstraint("passage_id", "label"),
        CheckConstraint("pitch_floor_hz < pitch_ceiling_hz", "pitch_range_in_order"),
        Index("speaker_name_idx", "name", postgresql_using="hash"),
    )
    id: Mapped[Id]
    passage_id: Mapped[int] = owner("passage")
    label: Mapped[str]
    name: Mapped[str]
    pitch_floor_hz: Mapped[float | None]
    pitch_ceiling_hz: Mapped[float | None]


class RevisionTable(Base):
    """The content that a passage had. Later content from the same command supersedes it.

    `digest` joins that of the `recording` and that of the `content`: the text, or the imported words.
    A revision with `mends` is another with those applied. Its digest is that one's and a suffix, so to
    `ingest` and `import` it is the same content.
    """

    __tablename__ = "revision"
    __table_args__ = (
        UniqueConstraint("passage_id", "digest"),
        UniqueConstraint("id", "passage_id"),
        Index(
            "revision_standing_idx", "passage_id", "imported", unique=True, postgresql_where="not superseded"
        ),
        *(Index(f"revision_{column}_idx", column) for column in ("recording", "content", "sound")),
        *(
            Index(f"revision_{path}_idx", path, postgresql_using="hash")
            for path in ("audio", "alignment_file")
        ),
    )
    id: Mapped[Id]
    passage_id: Mapped[int] = owner("passage")
    digest: Mapped[str]
    language: Mapped[str]
    audio: Mapped[str | None]
    sound: Mapped[str | None]
    timeline: Mapped[str | None]  # an earlier recording whose times this one shares
    alignment_file: Mapped[str | None]
    imported: Mapped[bool] = mapped_column(server_default="false")
    superseded: Mapped[bool] = mapped_column(server_default="false")
    mends: Mapped[list[int] | None]
    recording: Mapped[str | None] = mapped_column(Computed(r"substring(digest from '^(\w+)\+')", True))
    content: Mapped[str | None] = mapped_column(Computed(r"substring(digest from '(\w+):')", True))


class LexiconTable(Base):
    """The pronunciations that a user gave an alignment run, kept so that later work can use them too."""

    __tablename__ = "lexicon"
    digest: Mapped[str] = mapped_column(primary_key=True)
    entries: Mapped[dict[str, Any]]


class RecognitionTable(Base):
    """A text that a recogniser wrote for a sound. A revision that was made from it has the same `content`."""

    __tablename__ = "recognition"
    __table_args__ = (Index("recognition_content_idx", "content"),)
    sound: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[str] = mapped_column(primary_key=True)
    text: Mapped[str]
    recogniser: Mapped[str]
    language: Mapped[str]
    chosen_at: Mapped[datetime]


class AcousticModelTable(Base):
    """A learnt model's file. `recordings` holds the start of the digest of each that it learnt from."""

    __tablename__ = "acoustic_model"
    digest: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[bytes]
    recordings: Mapped[list[str]] = mapped_column(ARRAY(Text))


class StudiedTable(Base):
    """A recording, with its readings, that a model was learnt or tried for. It is not studied again."""

    __tablename__ = "studied"
    __table_args__ = (Index("studied_model_idx", "model"),)
    key: Mapped[str] = mapped_column(primary_key=True)
    model: Mapped[str] = mapped_column(ForeignKey("acoustic_model.digest", ondelete="cascade"))


class DocumentTable(Base):
    """A text, stored once however many passages are read from it."""

    __tablename__ = "document"
    id: Mapped[Id]
    digest: Mapped[str] = mapped_column(unique=True)
    text: Mapped[str]


class TranscriptTable(Base):
    """A span of a document, cut into sentences and tokens. Alignments of the same tokens share it."""

    __tablename__ = "transcript"
    __table_args__ = (
        UniqueConstraint("revision_id", "digest"),
        UniqueConstraint("id", "revision_id"),
        Index("transcript_document_id_idx", "document_id"),
    )
    id: Mapped[Id]
    revision_id: Mapped[int] = owner("revision")
    digest: Mapped[str]
    document_id: Mapped[int] = mapped_column(ForeignKey("document.id"))
    char_start: Mapped[int]
    char_end: Mapped[int]
    sentence_source: Mapped[str]


class SentenceTable(Base):
    __tablename__ = "sentence"
    __table_args__ = (
        UniqueConstraint("transcript_id", "number"),
        CheckConstraint("true = any(is_word)", "sentence_has_a_word"),
        equal("sentence_arrays_agree", "cardinality", "tokens", "is_word", "char_starts", "char_ends"),
        Index("sentence_speaker_id_idx", "speaker_id"),
    )
    id: Mapped[Id]
    transcript_id: Mapped[int] = owner("transcript")
    number: Mapped[int]
    speaker_id: Mapped[int] = mapped_column(ForeignKey("speaker.id"))
    partial: Mapped[bool]
    text: Mapped[str]
    tokens: Mapped[list[str]]
    is_word: Mapped[list[bool]]
    char_starts: Mapped[list[int]]
    char_ends: Mapped[list[int]]


class EventTable(Base):
    """A mark or timestamp. `position` counts the words before it, and `label` is that of its turn."""

    __tablename__ = "event"
    sentence_id: Mapped[int] = owner("sentence", primary_key=True)
    number: Mapped[Key]
    position: Mapped[int]
    label: Mapped[str]
    kind: Mapped[str]
    text: Mapped[str]
    start_s: Mapped[float | None]
    end_s: Mapped[float | None]


class AlignmentTable(Base):
    """An alignment run's result for one revision, with its quality report."""

    __tablename__ = "alignment"
    __table_args__ = (
        UniqueConstraint("revision_id", "run_id"),
        Index("alignment_duration_idx", "duration_s"),
        UniqueConstraint("id", "passage_id"),
        CheckConstraint("run_kind = 'alignment'"),
        owned_by("run", run_id="id", run_kind="kind"),
        ForeignKeyConstraint(["revision_id", "passage_id"], ["revision.id", "revision.passage_id"]),
        ForeignKeyConstraint(["transcript_id", "revision_id"], ["transcript.id", "transcript.revision_id"]),
    )
    id: Mapped[Id]
    run_id: Mapped[int]
    run_kind: Mapped[str] = mapped_column(server_default="alignment")
    passage_id: Mapped[int]
    revision_id: Mapped[int]
    transcript_id: Mapped[int]
    duration_s: Mapped[float]
    unmatched_s: Mapped[float]
    sentences: Mapped[int]
    spoken_sentences: Mapped[int]
    aligned: Mapped[int]
    doubtful: Mapped[int]
    unspoken: Mapped[int]
    guessed: Mapped[int]


class UnmatchedTable(Base):
    __tablename__ = "unmatched"
    __table_args__ = (CheckConstraint("end_s >= start_s", "unmatched_in_order"),)
    alignment_id: Mapped[int] = owner("alignment", primary_key=True)
    number: Mapped[Key]
    start_s: Mapped[float]
    end_s: Mapped[float]


class BlockTable(Base):
    """Whole sentences, a few hundred words in all. Each spoken word has a slot: its bit in every mask."""

    __tablename__ = "block"
    __table_args__ = (
        UniqueConstraint("alignment_id", "id"),
        CheckConstraint(f"length(aligned) <= {BLOCK_WORDS}", "block_size"),
        equal("block_masks_agree", "length", "aligned", "sentence_starts", "guessed", "print_emphasis"),
    )
    id: Mapped[Id]
    alignment_id: Mapped[int] = owner("alignment")
    sentence_starts: Mapped[Mask]
    aligned: Mapped[Mask]
    guessed: Mapped[Mask]
    print_emphasis: Mapped[Mask]


class AlignedSentenceTable(Base):
    """`slots` has an entry per word, -1 where the word is unspoken."""

    __tablename__ = "aligned_sentence"
    __table_args__ = (
        CheckConstraint("not usable or 0 <= all(slots)", "usable_is_spoken"),
        Index("aligned_sentence_sentence_id_idx", "sentence_id"),
    )
    block_id: Mapped[int] = owner("block", primary_key=True)
    sentence_id: Mapped[int] = mapped_column(ForeignKey("sentence.id"), primary_key=True)
    start_s: Mapped[float | None]
    end_s: Mapped[float | None]
    first_position: Mapped[int]
    usable: Mapped[bool]
    slots: Mapped[list[int]]


class WordTable(Base):
    """Triggers stand in for its foreign keys. `vowels` is 0 where the phones do not tell."""

    __tablename__ = "word"
    __table_args__ = (
        CheckConstraint("confidence between 0 and 1"),
        CheckConstraint(
            """case status
                when 'unspoken' then num_nonnulls(start_s, end_s, slot) = 0
                when 'doubtful' then (end_s >= start_s and slot >= 0) is true
                else (end_s > start_s and slot >= 0) is true
            end""",
            "word_times_fit_status",
        ),
        Index("word_sentence_id_idx", "sentence_id"),
        Index("word_lowercase_idx", "lowercase", "block_id", "slot"),
    )
    start_s: Mapped[float | None]
    end_s: Mapped[float | None]
    confidence: Mapped[float | None]
    block_id: Mapped[Key]
    position: Mapped[Key]
    sentence_id: Mapped[int]
    number: Mapped[int]
    slot: Mapped[int | None]
    speaker_id: Mapped[int]
    status: Mapped[str] = mapped_column(WORD_STATUS)
    vowels: Mapped[int] = mapped_column(SmallInteger)
    guessed: Mapped[bool]
    print_emphasis: Mapped[bool]
    word: Mapped[str]
    lowercase: Mapped[str]
    spoken: Mapped[str | None]
    punctuation: Mapped[str]


class SentencePhonesTable(Base):
    """`positions` names the word of each phone."""

    __tablename__ = "sentence_phones"
    __table_args__ = (
        owned_by("aligned_sentence", block_id="block_id", sentence_id="sentence_id"),
        equal("phone_arrays_agree", "cardinality", "symbols", "positions", "starts", "ends"),
    )
    block_id: Mapped[Key]
    sentence_id: Mapped[Key]
    positions: Mapped[list[int]]
    symbols: Mapped[list[str]]
    starts: Mapped[list[float]]
    ends: Mapped[list[float]]


class VocabularyTable(Base):
    """Each word, spoken form and run of marks once, so that a regular expression is tried once on each.

    A trigger fills it. Codes count from 0 without gaps, so a set of terms is a bit string.
    """

    __tablename__ = "vocabulary"
    term: Mapped[str] = mapped_column(primary_key=True)
    code: Mapped[int] = mapped_column(unique=True)


class BlockArraysTable(Base):
    """A block's words by column, for search: an entry per slot, and text as codes. A trigger fills it."""

    __tablename__ = "block_arrays"
    block_id: Mapped[int] = owner("block", primary_key=True)
    lowercase: Mapped[list[int]]
    spoken: Mapped[list[int]]
    punctuation: Mapped[list[int]]
    confidence: Mapped[list[float]]
    start_s: Mapped[list[float]]
    end_s: Mapped[list[float]]
    duration_s: Mapped[list[float]]
    position: Mapped[list[int]]
    number: Mapped[list[int]] = mapped_column(ARRAY(SmallInteger))


class LastIdTable(Base):
    """The highest id that a committed row of each table has ever had."""

    __tablename__ = "last_id"
    name: Mapped[str] = mapped_column(primary_key=True)
    id: Mapped[int]
