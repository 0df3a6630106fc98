"""The steps by which a dataset version is written, all within one transaction that holds the write lock.

The sentences that were selected stand in the temporary table `chosen`. Those that have been given a split
stand in `picked`, which has at least `split`, `text_key` and `repeated`.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from uuid import UUID

from psycopg.rows import dict_row
from psycopg.types.json import Json

from corpus.db.connection import Connection, scalar
from corpus.db.copy import copy_rows, typed

_SOURCE = typed(
    int4="version_id number alignment_id label_run_id measure_run_id", text="key audio audio_digest"
)
_PICKED_TEXT = {"split": "text", "place": "int4", "tokens": "text[]", "is_word": "bool[]"}
_PICKED_TEXT |= typed(int4="words labelled positive", text="content")
_EXAMPLE = typed(
    int4="version_id number source sentence_id words",
    text="split",
    uuid="text_key",
    bool="repeated",
) | typed(int4="labelled positive", encoded="content")


class PickedSentence(NamedTuple):
    """A sentence on its way into a version. `opening` and `wording` are parts of its line of JSON.

    `is_word` has a `t` or an `f` for each token.
    """

    number: int
    source: int
    sentence_id: int
    words: int
    split: str
    text_key: UUID
    repeated: bool
    opening: str
    wording: str
    is_word: str


class SentenceToCut(NamedTuple):
    """A picked sentence from which clips are cut. `number` counts within its passage."""

    split: str
    repeated: bool
    text_key: UUID
    number: int
    text: str
    tokens: list[str]
    is_word: list[bool]


def insert_dataset(connection: Connection, name: str, holds: str, unit: str) -> int:
    query = "insert into store.dataset (name, holds, unit) values (%s, %s, %s) returning id"
    return int(scalar(connection, query, name, holds, unit))


def last_number(connection: Connection, dataset_id: int | None) -> int:
    """Return the number of a dataset's latest version, or 0."""
    query = "select coalesce(max(number), 0) from store.dataset_version where dataset_id = %s"
    return int(scalar(connection, query, dataset_id))


def insert_version(connection: Connection, dataset_id: int, number: int) -> int:
    """Begin a dataset's next version, and return its id."""
    query = "insert into store.dataset_version (dataset_id, number) values (%s, %s) returning id"
    return int(scalar(connection, query, dataset_id, number))


def read_groups(connection: Connection, dataset_id: int | None) -> dict[str, str]:
    """Read the split that each text or document has been given under a dataset's name."""
    query = "select key, split from store.dataset_group where dataset_id = %s"
    return dict(connection.execute(query, [dataset_id]).fetchall())


def add_groups(connection: Connection, dataset_id: int | None, splits: Mapping[str, str]) -> None:
    rows = ((dataset_id, *each) for each in splits.items())
    copy_rows(connection, "store.dataset_group", typed(int4="dataset_id", text="key split"), rows)


def choose_sentences(connection: Connection, condition: str) -> None:
    """Fill `chosen` with the rows of the view `sentences` that meet a condition."""
    connection.execute(
        f"""
        create temp table chosen on commit drop as
        select
            sentence_id, passage_id, sentence.speaker_id, words, usable, corrected, excluded,
            start_s is not null as spoken,
            label_run_id is not null as labelled,
            store.text_key(sentence.tokens, sentence.is_word)
        from (select * from sentences where {condition}) as each
        join store.sentence on sentence.id = sentence_id
        """
    )


def pick_chosen(connection: Connection, key: str, splits: Mapping[Any, str]) -> None:
    """Fill `picked` with the chosen sentences whose `key`, a column of `chosen`, has a split."""
    connection.execute("create temp table picked (like chosen, split store.split, repeated boolean)")
    connection.execute(
        f"""
        insert into picked
        select chosen.*, dealt.split::store.split, false
        from chosen join unnest(%b, %b::text[]) as dealt (key, split) on dealt.key = chosen.{key}
        """,
        [list(splits), list(splits.values())],
    )


def pick_text(connection: Connection, rows: Iterable[Sequence[Any]]) -> None:
    """Fill `picked` with sentences from files.

    A row has the split, place, tokens and `is_word`, the numbers of words, labels and positive labels, and
    the line of JSON.
    """
    connection.execute(
        """
        create temp table picked (
            split store.split, place integer, tokens text[], is_word boolean[], words integer,
            labelled integer, positive integer, content text, text_key uuid, repeated boolean default false
        )
        """
    )
    copy_rows(connection, "pg_temp.picked", _PICKED_TEXT, rows)
    connection.execute(
        "update picked set text_key = coalesce(store.text_key(tokens, is_word), md5(tokens::text)::uuid)"
    )


def write_picked_text(connection: Connection, version_id: int | None) -> None:
    connection.execute(
        """
        insert into store.example (version_id, number, split, words, labelled, positive, text_key, content)
        select
            %s, row_number() over (order by split, place), split,
            words, labelled, positive, text_key, content
        from picked where not repeated
        """,
        [version_id],
    )


def read_contested(connection: Connection, dataset_id: int | None) -> list[tuple[Any, ...]]:
    """Find the texts that stand in several splits, now or in earlier versions.

    A row has the text's key, its earlier split, all its splits, and its number of sentences in train.
    """
    connection.execute("analyze picked")
    return connection.execute(
        """
        with claim as (
            select text_key, split, false as earlier from picked
            union all
            select text_key, split, true from store.example
            where version_id in (select id from store.dataset_version where dataset_id = %s)
                and not repeated
        )
        select text_key, (max(split) filter (where earlier))::text, array_agg(distinct split)::text[],
            count(*) filter (where split = 'train' and not earlier)
        from claim group by text_key having min(split) <> max(split) order by text_key
        """,
        [dataset_id],
    ).fetchall()


def mark_repeated(connection: Connection, owners: Mapping[UUID, str]) -> dict[str, int]:
    """Mark each text as `repeated` outside the split that owns it. Returns the counts by split."""
    marked = connection.execute(
        """
        with marked as (
            update picked set repeated = true
            from unnest(%b::uuid[], %b::text[]) as owner (text_key, split)
            where picked.text_key = owner.text_key and picked.split::text <> owner.split
            returning picked.split
        )
        select split, count(*) from marked group by split
        """,
        [list(owners), list(owners.values())],
    )
    return dict(marked.fetchall())


def unmeasured_alignments(connection: Connection) -> list[int]:
    query = """
        select alignment_id from store.shown
        where measure_run_id is null and passage_id in (select passage_id from picked) order by 1
    """
    return [alignment_id for (alignment_id,) in connection.execute(query)]


def read_picked_passages(connection: Connection, measured: bool) -> Iterator[list[dict[str, Any]]]:
    """Read the passages in `picked`, numbered from 1 by name, a thousand at a time."""
    with connection.cursor("sources", row_factory=dict_row) as cursor:
        cursor.execute(
            """
            select
                row_number() over (order by title collate "C", book.reader collate "C", passage collate "C")
                    as number,
                array[alignment_id, shown.label_run_id, case when %s then shown.measure_run_id end] as runs,
                title, book.reader, author, license, source, passage, audio, revision
            from passages join store.shown using (passage_id) join store.book on book.id = book_id
            where passage_id in (select passage_id from picked)
            order by number
            """,
            [measured],
        )
        while passages := cursor.fetchmany(1000):
            yield passages


def write_sources(connection: Connection, rows: Iterable[Sequence[Any]]) -> None:
    """Store each passage's version, number, three runs, key, recording and the recording's digest."""
    copy_rows(connection, "store.dataset_source", _SOURCE, rows)


def pin_runs(connection: Connection, version_id: int | None, layers: Iterable[str]) -> list[dict[str, Any]]:
    """Keep the runs under a version from being dropped, with those of further `layers`. Returns them."""
    cursor = connection.cursor(row_factory=dict_row)
    return cursor.execute(
        """
        with pinned as (
            insert into store.dataset_run
            select version_id, unnest(array_remove(array[run_id, measure_run_id, label_run_id], null))
            from store.dataset_source join store.alignment on alignment.id = alignment_id
            where version_id = %(version)s
            union
            select version_id, run_id from store.dataset_source join store.shown_layer using (alignment_id)
            where version_id = %(version)s and layer = any(%(layers)s::text[])
            returning run_id
        )
        select name, kind, parameters from store.run where id in (table pinned)
        order by array_position(array['alignment', 'measure', 'label'], kind), name collate "C"
        """,
        {"version": version_id, "layers": list(layers)},
    ).fetchall()


def number_picked(connection: Connection, version_id: int | None) -> set[int]:
    """Give the picked sentences their numbers in the version. Returns the ids of their blocks."""
    connection.execute(
        """
        create temp table numbered on commit drop as
        select
            row_number() over (order by repeated, split, source.number, picked.sentence_id)::int as number,
            source.number as source, picked.sentence_id, words, split, text_key, repeated, key, block_id
        from picked
        join store.aligned_sentence using (sentence_id)
        join store.block on block.id = block_id
        join store.dataset_source as source using (alignment_id)
        where source.version_id = %s
        """,
        [version_id],
    )
    connection.execute("create index on numbered (block_id); analyze numbered")
    return {block_id for (block_id,) in connection.execute("select distinct block_id from numbered")}


def keep_moved_phones(connection: Connection, version_id: int | None) -> None:
    """Copy the moved phones of the version's passages, since examples hold no phones."""
    query = """
        insert into store.dataset_phones
        select version_id, block_id, phone_positions, phone_run_times, phone_times
        from store.block_correction join store.dataset_source using (alignment_id)
        where cardinality(phone_times) > 0 and version_id = %s
    """
    connection.execute(query, [version_id])


def read_picked_sentences(connection: Connection, block_ids: Sequence[int]) -> list[PickedSentence]:
    """Read the picked sentences of these blocks, in the order of the blocks."""
    rows = connection.execute(
        """
        select
            each.number, source, sentence_id, words, split::text, text_key, repeated,
            concat('{"id":"', key, '_', to_char(sentence.number, 'FM99990000'), '","split":"', split, '"'),
            concat(
                '"text":', to_json(text), ',"tokens":', array_to_json(tokens),
                ',"is_word":', array_to_json(is_word)
            ),
            array_to_string(is_word, '')
        from unnest(%b::int[]) with ordinality as wanted (block_id, nth),
            -- `offset 0` keeps each of these a look-up by key.
            lateral (select * from numbered where block_id = wanted.block_id offset 0) as each,
            lateral (select * from store.sentence where id = each.sentence_id offset 0) as sentence
        order by nth, sentence_id
        """,
        [list(block_ids)],
        binary=True,
        prepare=False,
    )
    return list(map(PickedSentence._make, rows.fetchall()))


def index_picked(connection: Connection) -> list[int]:
    """Let `picked` be read a passage at a time. Returns the ids of its passages."""
    connection.execute("create index on picked (passage_id); analyze picked")
    return [passage for (passage,) in connection.execute("select distinct passage_id from picked")]


def read_sentences_to_cut(connection: Connection, passages: Sequence[int]) -> dict[int, SentenceToCut]:
    query = """
        select sentence_id, split::text, repeated, text_key, number, text, tokens, is_word
        from picked, lateral (select * from store.sentence where id = sentence_id offset 0) as sentence
        where passage_id = any(%b::int[])
    """
    rows = connection.execute(query, [list(passages)], binary=True, prepare=False)
    return {sentence_id: SentenceToCut(*rest) for sentence_id, *rest in rows}


def keep_picked(connection: Connection, passages: Sequence[int]) -> None:
    query = "delete from picked where not exists (select from unnest(%b::int[]) as id where id = passage_id)"
    connection.execute(query, [list(passages)])


def read_source_keys(connection: Connection, version_id: int | None) -> dict[int, tuple[int, str]]:
    """Read the number and key of each passage of a version, by the passage's id."""
    query = """
        select passage_id, number, key from store.dataset_source
        join store.alignment on alignment.id = alignment_id where version_id = %s
    """
    return {passage: (number, key) for passage, number, key in connection.execute(query, [version_id])}


def write_examples(
    connection: Connection,
    version_id: int | None,
    sentences: Sequence[PickedSentence],
    contents: Iterable[tuple[int, int, bytes]],
) -> None:
    """Store sentences, each with its numbers of labels and of positive labels, and its line of JSON."""
    rows = ((version_id, *each[:7], *content) for each, content in zip(sentences, contents, strict=True))
    copy_rows(connection, "store.example", _EXAMPLE, rows)


def count_examples(connection: Connection, version_id: int | None, repeats: bool) -> dict[str, list[int]]:
    """Count each split's passages, sentences, words, labels and positive labels."""
    rows = connection.execute(
        """
        select split, count(distinct source), count(*), sum(words), sum(labelled), sum(positive)
        from store.example where version_id = %s and (%s or not repeated) group by split
        """,
        [version_id, repeats],
    )
    return {split: rest for split, *rest in rows}


def seal_version(connection: Connection, version_id: int, digest: str, details: dict[str, Any]) -> None:
    """Give a version its hash. From then on the schema lets nothing about it change."""
    query = "update store.dataset_version set digest = %s, details = %s where id = %s"
    connection.execute(query, [digest, Json(details), version_id])
    connection.execute("drop table picked")
