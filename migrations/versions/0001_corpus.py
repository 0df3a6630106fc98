"""Books, passages, transcripts, runs, aligned words, measures, labels and corrections, and their views."""

from pathlib import Path

from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    for part in ("tables", "corrections", "rules", "views", "words", "comments", "search"):
        script = Path(__file__).with_name(f"0001_{part}.sql").read_text(encoding="utf-8")
        op.get_bind().exec_driver_sql(script, execution_options={"no_parameters": True})


def downgrade() -> None:
    op.execute("drop schema store cascade")
