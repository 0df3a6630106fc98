"""Find and delete every trace of some passages. All of it needs the write lock or one snapshot."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from psycopg.types.json import Jsonb

from corpus.db.connection import Connection, scalar
from corpus.db.syllables import forget_unused_pronunciations
from corpus.db.wordings import delete_unused_wordings

# Shorter sentences recur by chance, and say nothing of where a file came from.
_TELLING_WORDS = 5
_SENTENCES = """
    select revision_id, store.text_key(tokens, is_word), cardinality(array_positions(is_word, true)) as words
    from store.sentence join store.transcript on transcript.id = transcript_id
"""
_VERSIONS_HOLDING = f"""
    with copied as (
        select version_id, text_key from store.example
        where version_id in (
            select version.id from store.dataset_version as version
            join store.dataset on dataset.id = dataset_id where holds = 'text'
        ) and text_key in (
            select text_key from ({_SENTENCES}) as each
            where revision_id = any(%(revisions)b::int[]) and words >= {_TELLING_WORDS}
        )
    )
    select version_id from copied where text_key not in (
        select text_key from ({_SENTENCES}) as each
        where revision_id <> all(%(revisions)b::int[]) and text_key in (select text_key from copied)
    )
    union
    select version_id from store.dataset_source join store.alignment on alignment.id = alignment_id
    where revision_id = any(%(revisions)b::int[])
"""
# Datasets of the corpus were once dealt by names, which nothing reads any more. Files name their documents.
_DELETE_NAMED_GROUPS = """
    delete from store.dataset_group using store.dataset
    where dataset.id = dataset_id and case holds
        when 'text' then not exists (select from store.dataset_version where dataset_id = dataset.id)
        else unit <> 'sentence'
    end
"""
_DELETE_SENTENCE_GROUPS = f"""
    delete from store.dataset_group as dealt using ({_SENTENCES}) as each
    where revision_id = any(%b::int[]) and key = replace(each.text_key::text, '-', '') and not exists (
        select from store.example join store.dataset_version as version on version.id = version_id
        where (version.dataset_id, example.text_key) = (dealt.dataset_id, each.text_key)
    )
"""
# A search finds a term by its place in the order of codes, so a code stays, with a term that no word has.
_FORGET_TERMS = """
    with unused as (
        delete from store.vocabulary
        where term <> ' ' || code and not exists (
            select from (
                select distinct unnest(array[lowercase, spoken, punctuation]) as term from store.word
            ) as used
            where used.term = vocabulary.term
        )
        returning code
    )
    insert into store.vocabulary select ' ' || code, code from unused
"""


class Stored(NamedTuple):
    """A passage with all that it is called. One that is kept only for its corrections has no words."""

    passage_id: int
    book: str
    reader: str | None
    passage: str
    words: int
    corrections: int
    chapter: str
    author: str | None
    genre: str | None
    speakers: list[str]
    labels: list[str]


def read_stored(connection: Connection, but_speakers: Sequence[int] = ()) -> list[Stored]:
    rows = connection.execute(
        """
        with speaker as not materialized (select * from store.speaker where id <> all(%b::int[]))
        select
            passage.id, title, reader, passage.name, coalesce(aligned + doubtful + unspoken, 0),
            (select count(*) from store.correction where passage_id = passage.id), chapter, author, genre,
            array(select name from speaker where passage_id = passage.id),
            array(select label from speaker where passage_id = passage.id and label <> '')
        from store.passage
        join store.book on book.id = book_id
        left join store.alignment on alignment.id = passage.alignment_id
        order by title collate "C", reader collate "C", passage.name collate "C"
        """,
        [list(but_speakers)],
    )
    return [Stored(*row) for row in rows]


def speakers_only_in(connection: Connection, passages: list[int], revisions: list[int]) -> list[int]:
    """Find the speakers of these passages who say nothing outside these revisions."""
    query = """
        select id from store.speaker where passage_id = any(%b::int[]) and not exists (
            select from store.sentence join store.transcript on transcript.id = transcript_id
            where speaker_id = speaker.id and revision_id <> all(%b::int[])
        )
        order by id
    """
    return [speaker for (speaker,) in connection.execute(query, [passages, revisions])]


def delete_speakers(connection: Connection, speakers: list[int], passages: list[int]) -> None:
    """Delete these speakers, and those of these passages, since an annotated speaker keeps a passage."""
    query = "delete from store.speaker where id = any(%b::int[]) or passage_id = any(%b::int[])"
    connection.execute(query, [speakers, passages])


def frozen_names(connection: Connection, revisions: list[int]) -> list[tuple[str, str, str | None]]:
    """List each book, passage and speaker under which a dataset froze the revisions."""
    query = """
        select distinct about->>'book', about->>'passage', about->>'speaker'
        from store.alignment
        join store.dataset_source as frozen on alignment_id = alignment.id
        join store.example on (example.version_id, example.source) = (frozen.version_id, frozen.number),
        cast(content as json) as about
        where revision_id = any(%b::int[])
    """
    return connection.execute(query, [revisions]).fetchall()


def versions_holding(connection: Connection, revisions: list[int]) -> set[int]:
    """Find the versions made from the revisions, or from files with a sentence that no other revision has."""
    return {row[0] for row in connection.execute(_VERSIONS_HOLDING, {"revisions": revisions})}


def read_experiments(connection: Connection) -> list[tuple[int, str, list[Any]]]:
    """Read each experiment's id, its NAME@VERSION, and all that it and its trials record."""
    rows = connection.execute(
        """
        select id, name || '@' || version, json_build_array(name, recipe, array(
            select json_build_array(cell::json, metrics, curve, model)::text
            from store.trial where experiment_id = experiment.id
        ))
        from store.experiment order by name collate "C", version
        """
    )
    return [(key, name, [*about, *map(json.loads, trials)]) for key, name, (*about, trials) in rows]


def read_dataset_names(connection: Connection) -> list[str]:
    return [
        name for (name,) in connection.execute('select name from store.dataset order by name collate "C"')
    ]


def read_runs(connection: Connection) -> list[tuple[int, str, dict[str, Any]]]:
    return connection.execute("select id, name, parameters from store.run order by id").fetchall()


def allow_erasing(connection: Connection) -> None:
    """Lift, until the transaction ends, the schema's rules that keep corrections and texts for ever."""
    connection.execute("select set_config('emphora.erasing', 'on', true)")


def delete_experiments(connection: Connection, ids: list[int]) -> None:
    connection.execute("delete from store.trial where experiment_id = any(%b::int[])", [ids])
    connection.execute("delete from store.experiment where id = any(%b::int[])", [ids])


def delete_corrections(connection: Connection, passages: list[int], recordings: Iterable[str]) -> None:
    """Delete the corrections of these passages or recordings, and the wordings that only they referred to."""
    chosen = (
        "select id from store.correction where passage_id = any(%b::int[]) or audio_digest = any(%b::text[])"
    )
    parameters = [passages, list(recordings)]
    connection.execute(f"delete from store.placement where correction_id in ({chosen})", parameters)
    connection.execute(f"delete from store.correction where id in ({chosen})", parameters)
    connection.execute(
        "delete from store.mend where passage_id = any(%b::int[]) or recording = any(%b::text[])", parameters
    )
    delete_unused_wordings(connection)


def delete_groups(connection: Connection, revisions: list[int]) -> None:
    """Delete what datasets remember of splits by names, or by the hashes of the revisions' sentences."""
    connection.execute(_DELETE_NAMED_GROUPS)
    connection.execute(_DELETE_SENTENCE_GROUPS, [revisions])


def runs_only_of(connection: Connection, revisions: list[int]) -> list[int]:
    """Find the runs that hold nothing but these revisions. The label recipe in use is not among them."""
    rows = connection.execute(
        """
        select each.run_id
        from (
            select id as alignment_id, run_id from store.alignment
            union all select alignment_id, run_id from store.labelling
            union all select alignment_id, run_id from store.measuring
            union all select alignment_id, run_id from store.layering
        ) as each
        join store.alignment on alignment.id = each.alignment_id
        group by each.run_id having bool_and(revision_id = any(%b::int[]))
        except (select id from store.run where kind = 'label' order by chosen_at desc nulls last limit 1)
        """,
        [revisions],
    )
    return [run for (run,) in rows]


def set_parameters(connection: Connection, run: int, parameters: dict[str, Any]) -> None:
    """Rewrite what a run records. Its digest stays, so the same recipe still finds it."""
    connection.execute("update store.run set parameters = %s where id = %s", [Jsonb(parameters), run])


def documents_near(connection: Connection, passages: list[int], revisions: list[int]) -> list[int]:
    """Find the texts of the books that have these passages or revisions. Any of them may hold their words."""
    rows = connection.execute(
        """
        select distinct document_id
        from store.transcript
        join store.revision on revision.id = revision_id
        join store.passage on passage.id = passage_id
        where book_id in (
            select book_id from store.passage where id = any(%b::int[])
                or id in (select passage_id from store.revision where id = any(%b::int[]))
        )
        """,
        [passages, revisions],
    )
    return [document for (document,) in rows]


def forget_unused_text(connection: Connection, documents: Iterable[int]) -> None:
    """Blank out what no transcript covers of these documents, and forget the terms that no word has."""
    from corpus.db.layers import forget_unused_terms

    allow_erasing(connection)
    for document in documents:
        query = "select char_start, char_end from store.transcript where document_id = %s order by 1"
        if spans := connection.execute(query, [document]).fetchall():
            text = scalar(connection, "select text from store.document where id = %s", document)
            if (kept := _only(text, spans)).split() != text.split():
                # With its id, since two texts may have the same remains.
                digest = hashlib.sha256(f"{document} {kept}".encode()).hexdigest()
                query = "update store.document set text = %s, digest = %s where id = %s"
                connection.execute(query, [kept, digest, document])
    connection.execute(_FORGET_TERMS)
    forget_unused_terms(connection)
    forget_unused_pronunciations(connection)


def _only(text: str, spans: Sequence[tuple[int, int]]) -> str:
    """Keep the sorted spans where they are, since tokens point into the text, with spaces between them."""
    pieces, done = [], 0
    for start, end in spans:
        pieces += [" " * (start - done), text[max(start, done) : end]]
        done = max(done, end)
    return "".join(pieces)
