"""Recordings known by their sound, datasets that can be dropped, and material that can be erased."""

from pathlib import Path

from alembic import op
from alembic.util import CommandError

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    for script in sorted(Path(__file__).parent.glob("0006_*.sql")):
        op.get_bind().exec_driver_sql(
            script.read_text(encoding="utf-8"), execution_options={"no_parameters": True}
        )


def downgrade() -> None:
    raise CommandError("schema 0006 cannot be undone; restore a backup that was made before the upgrade")
