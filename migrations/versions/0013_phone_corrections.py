"""Corrections of the boundaries between a word's phones."""

from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.execute("""
        alter table store.correction
            add phone_number integer,
            add phones text,
            add constraint phone_has_a_number check ((phone_number is null) = (phones is null)),
            add constraint phone_boundary_is_an_end
                check (phone_number is null or phone_number > 0 and kind = 'end');
        alter table store.block_correction
            add phone_positions integer[] not null default '{}',
            add phone_run_times double precision[] not null default '{}',
            add phone_times double precision[] not null default '{}';
        create table store.dataset_phones (
            version_id integer references store.dataset_version on delete cascade,
            block_id integer references store.block on delete cascade,
            phone_positions integer[] not null, phone_run_times double precision[] not null,
            phone_times double precision[] not null, primary key (version_id, block_id)
        );
        create index dataset_phones_block_id_idx on store.dataset_phones (block_id);
        create trigger never_changes before update on store.dataset_phones
            execute function store.refuse_update();
    """)


def downgrade() -> None:
    op.execute("""
        drop table store.dataset_phones;
        alter table store.block_correction
            drop phone_positions cascade, drop phone_run_times cascade, drop phone_times cascade;
        alter table store.correction drop phone_number cascade, drop phones cascade;
    """)
