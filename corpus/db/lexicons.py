"""Keep the pronunciations that users give, so that a later ingest can use them without the file."""

from psycopg.types.json import Jsonb

from corpus.db.connection import Connection, scalar
from corpus.text.lexicon import Lexicon


def write_lexicon(connection: Connection, lexicon: Lexicon) -> None:
    query = "insert into store.lexicon values (%s, %s) on conflict do nothing"
    connection.execute(query, [lexicon.digest, Jsonb(lexicon.entries)])


def read_stored_lexicon(connection: Connection, digest: str) -> Lexicon | None:
    entries = scalar(connection, "select entries from store.lexicon where digest = %s", digest)
    if entries is None:
        return None
    return Lexicon({word: tuple(map(tuple, variants)) for word, variants in entries.items()}, digest)
