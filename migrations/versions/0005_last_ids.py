"""The last id that each table has given to a committed row, so that failed work uses none up."""

from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.execute("""
        create table store.last_id (name text primary key, id integer not null);

        insert into store.last_id
        select regexp_replace(sequencename, '_id_seq$', ''), last_value
        from pg_sequences where schemaname = 'store' and last_value is not null;
    """)


def downgrade() -> None:
    op.execute("drop table store.last_id")
