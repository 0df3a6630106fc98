"""Which book.toml gave each of a book's values, so that deleting its line clears it."""

from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.execute("alter table store.book add column given_by jsonb")


def downgrade() -> None:
    op.execute("alter table store.book drop column given_by")
