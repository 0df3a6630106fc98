"""Keep queries quick straight after a large change, without waiting for autovacuum."""

from corpus.db.connection import Connection, plain_errors, scalar

_WORTH_A_REFRESH = 0.05
_TABLES = "select string_agg(format('store.%I', tablename), ', ') from pg_tables where schemaname = 'store'"


def refresh_statistics(connection: Connection, words_changed: int) -> None:
    """Plans need the tables' statistics, and a search reads words from their index only once vacuumed."""
    with plain_errors():
        known = scalar(connection, "select reltuples from pg_class where oid = 'store.word'::regclass")
        if words_changed > max(known * _WORTH_A_REFRESH, 0):
            tables = scalar(connection, _TABLES)
            connection.execute(f"vacuum (analyze, skip_locked) {tables}")
