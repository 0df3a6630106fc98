"""Measures record what they pooled, speakers may have a pitch range, and tracks allow a second pass."""

from alembic import op
from alembic.util import CommandError

revision = "0009"
down_revision = "0008"

# Tracks, and the values that follow from moved boundaries, are made again when the corpus is next opened.
_CHANGES = """
    alter table store.measuring add inputs text, add baselines text;
    alter table store.speaker
        add pitch_floor_hz double precision, add pitch_ceiling_hz double precision,
        add constraint pitch_range_in_order check (pitch_floor_hz < pitch_ceiling_hz);
    delete from store.track;
    delete from store.followed;
    alter table store.track add states bytea not null, alter states set statistics 0;
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(_CHANGES)


def downgrade() -> None:
    raise CommandError("schema 0009 cannot be undone; restore a backup that was made before the upgrade")
