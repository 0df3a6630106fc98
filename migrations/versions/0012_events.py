"""What transcripts note besides their words."""

from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.execute("""
        create table store.event (
            sentence_id integer references store.sentence on delete cascade, number integer,
            position integer not null, label text not null, kind text not null, text text not null,
            start_s double precision, end_s double precision, primary key (sentence_id, number)
        );
        create trigger never_changes before update on store.event execute function store.refuse_update();
    """)


def downgrade() -> None:
    op.execute("drop table store.event cascade")
