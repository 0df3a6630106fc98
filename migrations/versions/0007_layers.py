"""Layers as data, people's annotations, and corrections that measures and labels follow."""

from pathlib import Path

from alembic import op
from alembic.util import CommandError

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    for script in sorted(Path(__file__).parent.glob("0007_*.sql")):
        op.get_bind().exec_driver_sql(
            script.read_text(encoding="utf-8"), execution_options={"no_parameters": True}
        )


def downgrade() -> None:
    raise CommandError("schema 0007 cannot be undone; restore a backup that was made before the upgrade")
