"""Read and delete a dataset's versions, with what its name remembers from one version to the next."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import psycopg
from psycopg.types.json import Json

from corpus.db.connection import Connection, scalar
from corpus.db.copy import copy_rows, typed


class Name(NamedTuple):
    """A dataset, whatever its versions. `selection` is set while the version that had it is gone."""

    id: int
    holds: str
    unit: str
    selection: dict[str, Any] | None
    has_versions: bool


class SpeakerShare(NamedTuple):
    """One speaker's share of one passage.

    `words` counts what is selected now, and `split` is the one that an earlier version gave it.
    """

    speaker_id: int
    passage_id: int
    title: str
    reader: str | None
    passage: str
    chapter: str
    speaker: str
    recordings: list[str | None]  # the digests of its passage's files and sounds
    words: int
    split: str | None


def read_name(connection: Connection, name: str) -> Name | None:
    query = """
        select id, holds, unit, selection,
            exists (select from store.dataset_version where dataset_id = dataset.id)
        from store.dataset where name = %s
    """
    row = connection.execute(query, [name]).fetchone()
    return None if row is None else Name(*row)


def keep_selection(connection: Connection, name: str, selection: Mapping[str, Any] | None) -> None:
    query = "update store.dataset set selection = %s where name = %s"
    connection.execute(query, [selection and Json(selection), name])


def forget_name(connection: Connection, name: str) -> None:
    """Delete a dataset that has no versions left, with its splits. Its numbers stay used."""
    connection.execute("delete from store.dataset where name = %s", [name])


def delete_version(connection: Connection, version_id: int) -> None:
    """Delete a version. The schema deletes its examples with it, and retires its number."""
    connection.execute("delete from store.dataset_version where id = %s", [version_id])


def dropped_numbers(connection: Connection, name: str) -> list[int]:
    query = "select number from store.dropped_version where name_digest = store.name_digest(%s)"
    return [number for (number,) in connection.execute(query, [name])]


def holds_unusable(connection: Connection, version_id: int) -> bool:
    query = """
        select exists (
            select from store.example
            join store.dataset_source as source
                on (source.version_id, source.number) = (example.version_id, example.source)
            join store.aligned_sentence using (sentence_id)
            join store.block on (block.id, block.alignment_id) = (block_id, source.alignment_id)
            where example.version_id = %s and not usable
        )
    """
    return bool(scalar(connection, query, version_id))


def read_voices(connection: Connection, dataset_id: int | None) -> list[SpeakerShare]:
    """Read the voices in the temporary table `chosen`, and those that the dataset has had before.

    They come in the order train, dev, test, new.
    """
    rows = connection.execute(
        """
        select
            speaker.id, passage.id, title, reader, passage.name, chapter, speaker.name,
            array(select unnest(array[recording, sound, timeline]) from store.revision
                where passage_id = passage.id),
            coalesce(words, 0), split::text
        from (select speaker_id, sum(words) as words from chosen group by speaker_id) as share
        full join (select * from store.dataset_speaker where dataset_id = %s) as known using (speaker_id)
        join store.speaker on speaker.id = speaker_id
        join store.passage on passage.id = speaker.passage_id
        join store.book on book.id = passage.book_id
        order by
            known.split, title collate "C", reader collate "C", passage.name collate "C", label collate "C"
        """,
        [dataset_id],
    )
    return [SpeakerShare(*row) for row in rows]


def record_splits(connection: Connection, dataset_id: int | None, splits: Mapping[int, str]) -> None:
    """Keep the splits of new voices, given by speaker id."""
    rows = ((dataset_id, *each) for each in splits.items())
    copy_rows(connection, "store.dataset_speaker", typed(int4="dataset_id speaker_id", text="split"), rows)


def read_version_rows(connection: Connection, name: str | None) -> list[tuple[Any, ...]]:
    """Read the name, number, holds, unit, digest, details and id of one dataset's versions, or of all."""
    query = """
        select name, number, holds, unit, digest, details, version.id
        from store.dataset join store.dataset_version as version on version.dataset_id = dataset.id
        where %(name)s::text is null or name = %(name)s
        order by name collate "C", number
    """
    return connection.execute(query, {"name": name}).fetchall()


class FrozenPassage(NamedTuple):
    """A passage of a version. `audio` is where its recording was then, and `places` where it may be now."""

    key: str
    alignment_id: int
    duration_s: float
    audio: str | None
    audio_digest: str | None
    sound: str | None
    places: list[str]


def read_sources(connection: Connection, version_id: int, key: str | None = None) -> dict[int, FrozenPassage]:
    """Read a version's passages by their numbers, or only the one that has this key."""
    rows = connection.execute(
        """
        select
            number, key, alignment_id, duration_s, source.audio, audio_digest,
            (select min(sound) from store.revision where recording = audio_digest),
            array(
                select audio from store.revision where passage_id = alignment.passage_id and audio is not null
                order by id desc
            )
        from store.dataset_source as source join store.alignment on alignment.id = alignment_id
        where version_id = %s and key = coalesce(%s, key)
        """,
        [version_id, key],
    )
    return {number: FrozenPassage(*rest) for number, *rest in rows}


def record_export(connection: Connection, version_id: int, format: str, digest: str) -> None:
    """Keep the digest of a format's first export. Somebody who may only read the corpus keeps nothing."""
    with suppress(psycopg.errors.InsufficientPrivilege, psycopg.errors.ReadOnlySqlTransaction):
        query = "insert into store.dataset_export values (%s, %s, %s) on conflict do nothing"
        connection.execute(query, [version_id, format, digest])


def read_exports(connection: Connection, version_id: int) -> dict[str, str]:
    """Read the digest of a version's first export in each format."""
    query = (
        'select format, digest from store.dataset_export where version_id = %s order by format collate "C"'
    )
    return dict(connection.execute(query, [version_id]).fetchall())
