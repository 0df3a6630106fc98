-- Layers as data: a run's kind is the name of its layer, and a catalogue lists every layer's columns.

-- The view `runs` shows the kind, so it is made anew, with its grants. If users have built views of
-- their own on the old one, it stays for them under another name.
do $$
declare
    definition text := rtrim(pg_get_viewdef('runs'), ';');
    name text;
    kind text;
    regrant text;
begin
    alter view runs rename to runs_before_0007;
    create or replace view runs_before_0007 as
    select 0 as run_id, '' as name, null::store.run_kind as kind, '' as parent, 0::bigint as passages,
        0::bigint as current_passages, null::jsonb as parameters, now() as created_at;

    drop trigger never_changes on store.run;
    foreach name in array array['alignment', 'measuring', 'labelling'] loop
        execute format(
            'alter table store.%1$s drop constraint %1$s_run_id_run_kind_fkey,
                drop constraint %1$s_run_kind_check, alter run_kind drop default', name
        );
    end loop;
    alter table store.run alter kind type text;
    for name, kind in values ('alignment', 'alignment'), ('measuring', 'measure'), ('labelling', 'label') loop
        execute format(
            'alter table store.%1$s alter run_kind type text, alter run_kind set default %2$L,
                add check (run_kind = %2$L),
                add foreign key (run_id, run_kind) references store.run (id, kind) on delete cascade', name, kind
        );
    end loop;
    create trigger never_changes before update of kind, parameters, digest on store.run
    for each statement when (not store.erasing()) execute function store.refuse_update();

    execute 'create view runs as ' || definition;
    for regrant in
        select format('grant %s on runs to %s', privilege_type, coalesce(nullif(grantee, 0)::regrole::text, 'public'))
        from pg_class, aclexplode(relacl) where oid = 'runs_before_0007'::regclass
    loop
        execute regrant;
    end loop;
    begin
        drop view runs_before_0007;
        drop type store.run_kind;
    exception when dependent_objects_still_exist then
        create or replace view runs_before_0007 as
        select run_id, runs.name, runs.kind::store.run_kind, parent, passages, current_passages, parameters, created_at
        from runs where runs.kind in ('alignment', 'measure', 'label');
    end;
end $$;

create table store.layer_column (
    id integer primary key,
    name text not null,
    layer text not null,
    unit text not null check (unit in ('word', 'syllable', 'phone', 'sentence')),
    type text not null check (type in ('number', 'flag', 'text')),
    meaning text not null,
    attached boolean not null,
    rounded boolean not null,
    unique (name, unit)
);

-- The measures have been the last columns of `words`.
insert into store.layer_column
select
    row_number() over (order by attnum), attname, 'measure', 'word',
    case when atttypid = 'boolean'::regtype then 'flag' else 'number' end, col_description(attrelid, attnum), false, true
from pg_attribute
where attrelid = 'words'::regclass
    and attnum > (select attnum from pg_attribute where attrelid = 'words'::regclass and attname = 'excluded');

create table store.term (
    column_id integer references store.layer_column on delete cascade,
    code integer,
    term text not null,
    primary key (column_id, code)
);

create table store.layering (
    alignment_id integer references store.alignment on delete cascade,
    run_id integer,
    layer text not null,
    chosen_at timestamptz not null,
    primary key (alignment_id, run_id),
    foreign key (run_id, layer) references store.run (id, kind) on delete cascade
);

create table store.block_value (
    column_id integer not null,
    block_id integer not null,
    edition integer not null,
    sentence_id integer not null,
    alignment_id integer not null,
    run_id integer,
    known bit varying not null,
    unspoken integer[],
    amounts integer[],
    numbers double precision[]
) with (toast_tuple_target = 8160);
alter table store.block_value
    alter known set statistics 0, alter unspoken set statistics 0,
    alter amounts set statistics 0, alter numbers set statistics 0;

insert into store.block_value
select layer_column.id, block_id, run_id, 0, alignment_id, run_id, known, null, amounts, null
from store.block_measure join store.layer_column on layer_column.name = measure collate "default";

alter table store.block_value
    add primary key (column_id, block_id, edition, sentence_id),
    add foreign key (alignment_id) references store.alignment on delete cascade,
    add foreign key (run_id) references store.run on delete cascade,
    add constraint edition_of_the_run check (abs(edition) = coalesce(run_id, 0)),
    add constraint one_array check (num_nonnulls(amounts, numbers) = 1),
    add constraint values_agree check (
        length(known) + coalesce(cardinality(unspoken), 0) = coalesce(cardinality(amounts), cardinality(numbers))
    );
create index block_value_alignment_id_idx on store.block_value (alignment_id, edition);
create trigger never_changes before update on store.block_value execute function store.refuse_update();

-- `words` lets go of the old table. The files in corpus/db/schema define it again after the migrations.
do $$ begin
    execute (
        select format(
            'create or replace view words as select %s',
            string_agg(format('null::%s as %I', format_type(atttypid, atttypmod), attname), ', ' order by attnum)
        )
        from pg_attribute where attrelid = 'words'::regclass
    );
end $$;
drop view store.shown_word;
drop table store.block_measure;

create table store.corrected_block (
    block_id integer,
    run_id integer references store.run on delete cascade,
    alignment_id integer not null,
    primary key (block_id, run_id),
    foreign key (alignment_id, block_id) references store.block (alignment_id, id) on delete cascade
);

create table store.corrected_label (like store.block_label including constraints) with (toast_tuple_target = 8160);
alter table store.corrected_label
    add primary key (block_id, run_id),
    add foreign key (block_id, run_id) references store.block_label on delete cascade;
create trigger only_aligned_words after insert on store.corrected_label referencing new table as added
execute function store.check_labels();
