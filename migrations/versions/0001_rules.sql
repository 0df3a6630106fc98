-- What keys and checks cannot say.

create function store.refuse_update() returns trigger language plpgsql as $$
begin
    raise integrity_constraint_violation using message = format('rows of %s never change', tg_table_name);
end $$;

do $$
declare
    name text;
begin
    foreach name in array array[
        'document', 'transcript', 'sentence', 'alignment', 'unmatched', 'block', 'aligned_sentence', 'word',
        'sentence_phones', 'vocabulary', 'block_arrays', 'measuring', 'block_measure', 'labelling', 'block_label',
        'run_parent', 'wording'
    ] loop
        execute format(
            'create trigger never_changes before update on store.%I execute function store.refuse_update()', name
        );
    end loop;
end $$;

create trigger never_changes before update of kind, parameters, digest on store.run
execute function store.refuse_update();

-- A correction can only be undone, once.
create trigger is_only_undone before update on store.correction for each row
when (old.undone_at is not null or to_jsonb(new) - 'undone_at' - 'undone_by' <> to_jsonb(old) - 'undone_at' - 'undone_by')
execute function store.refuse_update();
create trigger never_changes before delete or truncate on store.correction execute function store.refuse_update();

-- The foreign keys of words, checked once a statement: row by row they would cost more than the COPY itself.
create function store.check_words() returns trigger language plpgsql as $$
begin
    if exists (
        select from (select distinct block_id, sentence_id, speaker_id from added) as word
        where word.speaker_id is distinct from (
            select sentence.speaker_id
            from store.aligned_sentence as aligned join store.sentence on sentence.id = aligned.sentence_id
            where (aligned.block_id, aligned.sentence_id) = (word.block_id, word.sentence_id)
        )
    ) then
        raise foreign_key_violation using message = 'a word belongs to an aligned sentence and its speaker';
    end if;
    return null;
end $$;

create trigger has_a_sentence after insert on store.word referencing new table as added
execute function store.check_words();

-- A block's words come in one statement, or its key refuses them here.
create function store.copy_words_to_arrays() returns trigger language plpgsql set enable_nestloop = off as $$
begin
    with term as materialized (
        select term, (select code from store.vocabulary where vocabulary.term = used.term)
        from (select distinct unnest(array[lowercase, spoken, punctuation]) as term from added) as used
        where term is not null
    ), learnt as (
        insert into store.vocabulary
        select term, (select coalesce(max(code), -1) from store.vocabulary) + row_number() over (order by term)
        from term where code is null
        returning term, code
    ), known as (
        select * from term where code is not null union all table learnt
    )
    insert into store.block_arrays
    select
        block_id, array_agg(lowercase), array_agg(spoken), array_agg(punctuation), array_agg(confidence),
        array_agg(start_s), array_agg(end_s), array_agg(store.seconds(start_s, end_s)), array_agg(position),
        array_agg(number)
    from (
        select
            block_id, printed.code as lowercase, said.code as spoken, marks.code as punctuation, confidence,
            start_s, end_s, position, number
        from added
        left join known as printed on printed.term = lowercase
        left join known as said on said.term = spoken
        left join known as marks on marks.term = punctuation
        where slot is not null order by block_id, slot
    ) as word
    group by block_id;
    return null;
end $$;

create trigger is_copied_to_arrays after insert on store.word referencing new table as added
execute function store.copy_words_to_arrays();

create function store.delete_words() returns trigger language plpgsql as $$
begin
    delete from store.word where block_id = old.id;
    return null;
end $$;

create trigger takes_its_words after delete on store.block for each row execute function store.delete_words();

create function store.check_labels() returns trigger language plpgsql as $$
begin
    if exists (
        select from added, lateral (select aligned from store.block where id = block_id limit 1) as block
        where aligned <> (select bit_or(digit) from unnest(level_masks) as digit) or emphatic & aligned <> emphatic
    ) then
        raise check_violation using message = 'aligned words have labels, and no others do';
    end if;
    return null;
end $$;

create trigger only_aligned_words after insert on store.block_label referencing new table as added
execute function store.check_labels();

-- No plan depends on what is inside the arrays, and sampling them would be most of the work of ANALYZE.
do $$
declare
    name text;
    field text;
begin
    for name, field in
        select table_name, column_name from information_schema.columns
        where table_schema = 'store' and data_type in ('ARRAY', 'bytea', 'bit varying')
    loop
        execute format('alter table store.%I alter %I set statistics 0', name, field);
        if name = 'block_arrays' then
            execute format('alter table store.%I alter %I set storage external', name, field);  -- uncompressed
        end if;
    end loop;
end $$;
