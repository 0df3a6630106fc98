-- Which runs the views show.

-- With its owner's rights, like the views that call it, so that a role needs none on the tables.
create or replace function store.chosen_run() returns integer language plpgsql stable parallel safe
security definer set search_path = pg_catalog, pg_temp as $$
declare
    wanted text := current_setting('emphora.run', true);
    chosen integer := (select id from store.run where name = wanted);
begin
    if chosen is null and wanted <> '' then
        raise undefined_object using
            message = format('there is no run named "%s"', wanted), hint = 'The view runs lists them.';
    end if;
    return chosen;
end $$;

-- Each passage's alignment, labels and measures: the current ones, or those of the run named in `emphora.run`.
create or replace view store.shown as
select id as passage_id, alignment_id, label_run_id, measure_run_id
from store.passage
where alignment_id is not null and store.chosen_run() is null
union all (
    select distinct on (alignment.passage_id) alignment.passage_id, alignment.id, labelling.run_id, measuring.run_id
    from store.chosen_run() as chosen, store.alignment
    join store.revision on revision.id = alignment.revision_id
    join store.passage on passage.id = alignment.passage_id
    left join store.alignment as present on present.id = passage.alignment_id
    left join store.labelling on labelling.alignment_id = alignment.id
    left join store.run on run.id = labelling.run_id
    left join store.measuring on measuring.alignment_id = alignment.id
    left join store.run_parent as used on (used.run_id, used.parent_id) = (labelling.run_id, measuring.run_id)
    where store.chosen_run() is not null
        and (
            chosen in (alignment.run_id, labelling.run_id, measuring.run_id)
            or (alignment.id, chosen) in (select alignment_id, run_id from store.layering)
        )
        and (not revision.superseded or alignment.run_id = chosen)
    order by
        alignment.passage_id, alignment.id = present.id desc, alignment.revision_id = present.revision_id desc,
        revision.superseded,
        alignment.id desc, labelling.run_id = passage.label_run_id desc, run.chosen_at desc nulls last, run.id desc,
        (used.run_id = chosen) is true desc, measuring.run_id = passage.measure_run_id desc, measuring.run_id desc
);

-- The run that is shown of each layer other than measures and labels: the named one, or else the last chosen.
create or replace view store.shown_layer as
select distinct on (layer, alignment_id) layer, alignment_id, run_id
from store.layering
order by layer, alignment_id, run_id = store.chosen_run() desc nulls last, chosen_at desc, run_id desc;

-- `block_label` as users see it: where a boundary was moved, the labels that were made again from it.
create or replace view store.shown_label as
select
    own.alignment_id, own.run_id, own.block_id,
    coalesce(again.emphatic, own.emphatic) as emphatic,
    coalesce(again.levels, own.levels) as levels,
    coalesce(again.syllables, own.syllables) as syllables,
    coalesce(again.level_masks, own.level_masks) as level_masks,
    coalesce(again.syllable_masks, own.syllable_masks) as syllable_masks,
    coalesce(again.duration_masks, own.duration_masks) as duration_masks,
    coalesce(again.scored, own.scored) as scored,
    coalesce(again.prominence, own.prominence) as prominence
from store.block_label as own
left join store.corrected_label as again on (again.block_id, again.run_id) = (own.block_id, own.run_id);

-- Which rows of `block_value` are a run's for a block. `corrected` is the block's row in `corrected_block`, if any.
create or replace function store.edition(run_id integer, corrected integer) returns integer immutable parallel safe
return case when corrected is null then run_id else -run_id end;
