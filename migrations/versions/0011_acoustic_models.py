"""Acoustic models that were learnt from the corpus's recordings, or given to it."""

from alembic import op
from alembic.util import CommandError

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.execute("""
        create table store.acoustic_model (
            digest text primary key,
            content bytea not null,
            recordings text[] not null
        )
    """)
    op.execute("""
        create table store.studied (
            key text primary key,
            model text not null references store.acoustic_model on delete cascade
        )
    """)
    op.execute("create index studied_model_idx on store.studied (model)")


def downgrade() -> None:
    raise CommandError("acoustic models cannot be removed; restore a backup that was made before the upgrade")
