-- The catalogue's columns by the views that show them. A sentence's value is also each of its words'.
create or replace view store.view_column as
select unit || 's' as view, * from store.layer_column
union all
select 'words', * from store.layer_column where unit = 'sentence';

create or replace view catalogue as
select
    relname::text collate "default" as view,
    attname::text collate "default" as name,
    listed.layer,
    coalesce(listed.unit, rtrim(relname, 's') collate "default") as unit,
    case typcategory when 'N' then 'number' when 'B' then 'flag' when 'A' then 'list' else 'text' end as type,
    col_description(attrelid, attnum) as meaning,
    attnum::integer as number
from pg_class
join pg_attribute on attrelid = pg_class.oid
join pg_type on pg_type.oid = atttypid
left join store.view_column as listed on (listed.view, listed.name) = (relname::text, attname::text)
where relname in ('words', 'syllables', 'phones', 'sentences')
    and relnamespace = (select relnamespace from pg_class where oid = 'books'::regclass);

comment on view catalogue is 'A row per column of words, syllables, phones and sentences.';
comment on column catalogue.view is 'The view that has the column';
comment on column catalogue.name is 'The column''s name';
comment on column catalogue.layer is 'The layer that the column belongs to, such as measure; null for a built-in column';
comment on column catalogue.unit is 'What has one value: word, syllable, phone or sentence';
comment on column catalogue.type is 'number, flag, text or list';
comment on column catalogue.meaning is 'The column''s definition';
comment on column catalogue.number is 'The column''s place in its view, from 1';
