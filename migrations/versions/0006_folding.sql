-- Lower case, letter by letter, as a private server has always had it. The two letters that are replaced
-- first are those that ICU would treat otherwise.
create function store.fold(text) returns text immutable parallel safe language sql as $$
    select pg_catalog.lower(replace(replace($1, 'İ', 'i'), 'Σ', 'σ') collate store.unicode)
$$;

-- Two sentences are the same if their words are, whatever the case and punctuation.
create or replace function store.text_key(tokens text[], is_word boolean[]) returns uuid
stable parallel safe language sql as $$
    select md5(store.fold(replace(string_agg(token, ' '), '’', '''')))::uuid
    from (select unnest(tokens) as token, unnest(is_word) as counts) as each where counts
$$;

-- Keys that were made in another locale are made again, or a dataset's next version would not know its sentences.
alter table store.example disable trigger user;
with rekeyed as materialized (
    select version_id, number, text_key as old_key, new_key
    from (
        select * from store.example
        -- Locales agree about ASCII text, except that Turkish has its own capital I.
        where (octet_length(content) > length(content) or lower('I') <> 'i')
            and strpos(content, E'\\u0000') = 0  -- which PostgreSQL cannot read as JSON
    ) as example, store.text_key(
        array(select json_array_elements_text(content::json -> 'tokens')),
        array(select json_array_elements_text(content::json -> 'is_word')::boolean)
    ) as new_key
    where new_key <> text_key
), dealt_again as (
    insert into store.dataset_group (dataset_id, key, split)
    select version.dataset_id, replace(new_key::text, '-', ''), max(dealt.split)
    from rekeyed
    join store.dataset_version as version on version.id = version_id
    join store.dataset_group as dealt
        on (dealt.dataset_id, dealt.key) = (version.dataset_id, replace(old_key::text, '-', ''))
    group by 1, 2
    on conflict do nothing
)
update store.example set text_key = new_key from rekeyed
where (example.version_id, example.number) = (rekeyed.version_id, rekeyed.number);
alter table store.example enable trigger user;
