create table store.phone_type (
    id integer primary key,
    digest bytea not null unique,
    phone text not null,
    ipa text,
    is_vowel boolean not null,
    syllable integer,
    stress integer check (stress between 0 and 2)
);

create table store.syllable_type (
    id integer primary key,
    digest bytea not null unique,
    syllable integer not null,
    stress integer check (stress between 0 and 2),
    phones text,
    ipa text,
    vowel text
);

create table store.pronunciation (
    id integer primary key,
    digest bytea not null unique,
    phones integer[] not null,
    syllables integer[] not null
);

create table store.sentence_syllables (
    block_id integer,
    sentence_id integer,
    phone_types integer[] not null,
    positions integer[] not null,
    types integer[] not null,
    starts double precision[] not null,
    ends double precision[] not null,
    primary key (block_id, sentence_id),
    foreign key (block_id, sentence_id) references store.aligned_sentence on delete cascade,
    constraint syllable_arrays_agree check (
        cardinality(types) = all(array[cardinality(positions), cardinality(starts), cardinality(ends)])
    )
) with (toast_tuple_target = 8160);
alter table store.sentence_syllables
    alter phone_types set statistics 0, alter positions set statistics 0, alter types set statistics 0,
    alter starts set statistics 0, alter ends set statistics 0;

create table store.block_pronunciations (
    block_id integer primary key references store.block on delete cascade,
    pronunciations integer[] not null
) with (toast_tuple_target = 8160);
alter table store.block_pronunciations alter pronunciations set statistics 0;

create table store.formant_voice (
    run_id integer references store.run on delete cascade,
    speaker_id integer references store.speaker on delete cascade,
    pool text not null,
    channel integer not null,
    ceiling_hz double precision not null,
    means double precision[] not null,
    deviations double precision[] not null,
    primary key (run_id, speaker_id)
);
create index formant_voice_speaker_id_idx on store.formant_voice (speaker_id);

do $$
declare
    name text;
begin
    foreach name in array array[
        'phone_type', 'syllable_type', 'pronunciation', 'sentence_syllables', 'block_pronunciations', 'formant_voice'
    ] loop
        execute format(
            'create trigger never_changes before update on store.%I execute function store.refuse_update()', name
        );
    end loop;
end $$;
