"""Keep the pronunciations that users give, so that a later ingest can use them without the file."""

import re

from psycopg.types.json import Jsonb

from corpus.db.connection import Connection, scalar
from corpus.text.languages.english.readings import fold
from corpus.text.lexicon import Lexicon


def write_lexicon(connection: Connection, lexicon: Lexicon) -> None:
    query = """
        insert into store.lexicon values (%s, %s)
        on conflict (digest) do update set entries = excluded.entries
    """
    connection.execute(query, [lexicon.digest, Jsonb(lexicon.entries)])


def read_stored_lexicon(connection: Connection, digest: str) -> Lexicon | None:
    entries = scalar(connection, "select entries from store.lexicon where digest = %s", digest)
    if entries is None:
        return None
    return Lexicon({word: tuple(map(tuple, variants)) for word, variants in entries.items()}, digest)


def spellings_in_corpus(connection: Connection) -> set[str]:
    """Collect the spellings under which the corpus's words, and their parts, are looked up in a lexicon."""
    terms = (fold(term) for (term,) in connection.execute("select term from store.vocabulary"))
    return {part for term in terms for part in (term, *re.findall(r"\w+", term))}


def forget_pronunciations(connection: Connection, spellings: set[str]) -> None:
    """Remove the entries of these folded spellings, whatever accents the entries have."""
    words = connection.execute("select distinct jsonb_object_keys(entries) from store.lexicon")
    forgotten = [word for (word,) in words if fold(word) in spellings]
    connection.execute("update store.lexicon set entries = entries - %b::text[]", [forgotten])
