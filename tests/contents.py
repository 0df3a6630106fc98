"""All that a corpus holds, in forms that can be compared between databases and versions."""

import hashlib
import json
import lzma

import psycopg

_DEFINITIONS = """
    select 'sequence', sequencename, last_value::text from pg_sequences
    union all select 'comment', pg_describe_object(classoid, objoid, objsubid), description
        from pg_description where objoid >= 16384
    union all select 'trigger', tgrelid::regclass::text, tgname from pg_trigger where not tgisinternal
    union all select 'index', indexname, indexdef from pg_indexes where schemaname = 'store'
    union all select 'constraint', conrelid::regclass::text, conname from pg_constraint
        where connamespace = 'store'::regnamespace and contype <> 'n'
    union all select 'function', oid::regprocedure::text, concat(prosrc, proparallel, proconfig)
        from pg_proc where pronamespace = 'store'::regnamespace
    union all select 'storage', attrelid::regclass || attname, concat(attstorage, reloptions)
        from pg_attribute join pg_class on pg_class.oid = attrelid
        where relnamespace = 'store'::regnamespace and relkind = 'r' and attnum > 0
"""


def tables(url):
    """The sorted rows of each table, as text."""
    with psycopg.connect(url, options="-c timezone=UTC") as connection:
        names = connection.execute("select tablename from pg_tables where schemaname = 'store'").fetchall()
        return {
            name: sorted(row for (row,) in connection.execute(f"select each::text from store.{name} as each"))
            for (name,) in names
        }


def definitions(url):
    with psycopg.connect(url) as connection:
        return set(connection.execute(_DEFINITIONS))


def views(db):
    """Each view's columns."""
    query = """
        select table_name, array_agg(column_name::text order by ordinal_position)
        from information_schema.columns join information_schema.views using (table_schema, table_name)
        where table_schema = 'public' group by 1
    """
    return dict(db.connection.execute(query).fetchall())


def view_digests(db, columns, run=""):
    """For each view, a hash of its rows in these columns. A later version may have more columns."""
    digests = {}
    with db.connection.transaction():
        db.connection.execute("set local timezone = 'UTC'")
        db.connection.execute("select set_config('emphora.run', %s, true)", [run])
        for view, names in columns.items():
            rows = db.connection.execute(f"select row({', '.join(names)})::text from {view}")
            digests[view] = hashlib.sha256("\n".join(sorted(row for (row,) in rows)).encode()).hexdigest()[
                :16
            ]
    return digests


def view_rows(db, columns, run=""):
    """For each view, its rows in these columns, with every value as text."""
    with db.connection.transaction():
        db.connection.execute("set local timezone = 'UTC'")
        db.connection.execute("select set_config('emphora.run', %s, true)", [run])
        return {
            view: db.connection.execute(f"select {'::text, '.join(names)}::text from {view}").fetchall()
            for view, names in columns.items()
        }


def undo_boundaries(db):
    moved = db.sql("select correction_id from corrections where kind in ('start', 'end')")
    assert db.corrections("demo").undo([number for (number,) in moved])


def save_views(db, path):
    """Save what the views show of each run, before and after undoing the corrections of boundaries."""
    columns, runs = views(db), ["", *(row[0] for row in db.runs())]
    stored = {run: view_rows(db, columns, run) for run in runs}
    undo_boundaries(db)
    unmoved = {run: view_rows(db, columns, run) for run in runs}
    path.write_bytes(
        lzma.compress(json.dumps({"columns": columns, "stored": stored, "unmoved": unmoved}).encode())
    )


def held_out_posteriors(segmenter, export):
    from corpus.datasets.manifest import read_export
    from training.segmentation.streams import dataset_streams

    return [
        p for stream in segmenter.posteriors(dataset_streams(read_export(export, "test"))) for p in stream
    ]
