"""Frozen datasets."""

from pathlib import Path

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    script = Path(__file__).with_suffix(".sql").read_text(encoding="utf-8")
    op.get_bind().exec_driver_sql(script, execution_options={"no_parameters": True})


def downgrade() -> None:
    op.execute("""
        drop view datasets, examples;
        drop table store.dataset_export, store.example, store.dataset_source, store.dataset_run,
            store.dataset_version, store.dataset_group, store.dataset;
        drop function store.check_draft, store.check_sealed, store.text_key;
        drop type store.split;
    """)
