-- The value that a view shows, given each author's, oldest first: the commonest, and of those the latest.
create or replace function store.commonest(given text[]) returns text immutable parallel safe
return (
    select value from unnest(given) with ordinality as each (value, nth)
    group by value order by count(*) desc, max(nth) desc limit 1
);

-- Most things have one author. This much is inlined, which the query above cannot be.
create or replace function store.agreed(given text[]) returns text immutable parallel safe
return case when cardinality(given) > 1 then store.commonest(given) else given[1] end;

-- A speaker's annotations are kept by name, so they follow a name that is given up for another. A name of
-- the form book/passage:label stands for one voice, and they follow it even if another passage takes the name.
create or replace function store.follow_speakers() returns trigger language plpgsql as $$
begin
    if not exists (select from store.layer_column where layer = 'speaker annotation') then
        return null;
    end if;
    with renamed as (
        select id, label, before.name as old_name, after.name as new_name
        from before join after using (id, label) where before.name <> after.name
    ), moved as (
        select old_name, min(new_name) as new_name from renamed
        group by old_name
        having count(distinct new_name) = 1 and (
            bool_and(right(old_name, length(label) + 1) = ':' || label)
            or not exists (select from store.speaker where name = old_name)
        )
    ), outdone as (
        -- Where two speakers become one, an author's values of the one who stays are kept.
        delete from store.annotation using moved, store.annotating
        where unit = 'speaker' and subject = old_name and annotating.id = made_by
            and new_name not in (select old_name from moved) and exists (
                select from store.annotation as theirs join store.annotating as made on made.id = theirs.made_by
                where (theirs.subject, theirs.name, made.author) = (new_name, annotation.name, annotating.author)
                    and theirs.replaced_by is null
            )
        returning annotation.id
    ), followed as (
        update store.annotation set subject = new_name from moved
        where unit = 'speaker' and subject = old_name and id not in (table outdone)
        returning subject
    )
    insert into store.renamed_speaker
    select id from renamed union select id from store.speaker where name in (table followed)
    on conflict do nothing;
    return null;
end $$;

create or replace trigger takes_annotations_along after update on store.speaker
referencing old table as before new table as after execute function store.follow_speakers();
