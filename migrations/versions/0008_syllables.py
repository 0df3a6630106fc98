"""Syllables, stress and formants. env.py then divides the words that are already stored."""

from pathlib import Path

from alembic import op
from alembic.util import CommandError

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    script = Path(__file__).with_suffix(".sql").read_text(encoding="utf-8")
    op.get_bind().exec_driver_sql(script, execution_options={"no_parameters": True})


def downgrade() -> None:
    raise CommandError("this schema cannot be undone; restore a backup that was made before the upgrade")
