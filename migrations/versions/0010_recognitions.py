"""The texts that recognisers wrote."""

from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.execute("""
        create table store.recognition (
            sound text, content text, text text not null, recogniser text not null, language text not null,
            chosen_at timestamptz not null, primary key (sound, content)
        );
        create index recognition_content_idx on store.recognition (content);
    """)


def downgrade() -> None:
    op.execute("drop table store.recognition cascade")
