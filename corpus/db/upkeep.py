"""Keep queries quick straight after a large change, without waiting for autovacuum."""

from corpus.db.connection import Connection, is_pooled, plain_errors, scalar

_WORTH_A_REFRESH = 0.05
_SMALL_CORPUS = 300_000
_WORDS = "select coalesce(sum(aligned + doubtful + unspoken), 0) from store.alignment"
_TABLES = "select string_agg(format('store.%I', tablename), ', ') from pg_tables where schemaname = 'store'"


def refresh_statistics(connection: Connection, words_changed: int) -> None:
    """Plans need the tables' statistics, and a search reads words from their index only once vacuumed."""
    with plain_errors():
        known = scalar(connection, "select reltuples from pg_class where oid = 'store.word'::regclass")
        # An interrupted command leaves this step to the next, which may itself add nothing.
        words_changed = max(words_changed, scalar(connection, _WORDS) - max(known, 0))
        if words_changed > max(known * _WORTH_A_REFRESH, 0):
            # On a small corpus, PostgreSQL's usual sample would be all of it.
            target = 10 if known + words_changed < _SMALL_CORPUS else 100
            if not is_pooled(connection):  # VACUUM runs in no transaction that could hold the setting
                connection.execute(f"set default_statistics_target = {target}")
            connection.execute(f"vacuum (analyze, skip_locked) {scalar(connection, _TABLES)}")


def analyze_labels(connection: Connection) -> None:
    """Refresh the planner's statistics on the tables that a new label run changes."""
    connection.execute("analyze store.labelling, store.block_label, store.passage")


def analyze_measures(connection: Connection) -> None:
    """Refresh the planner's statistics on the tables that a new measure run changes."""
    connection.execute("analyze store.measuring, store.block_value, store.passage")
