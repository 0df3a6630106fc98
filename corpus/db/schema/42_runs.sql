create or replace view runs as
with covered as (
    select run_id, passage_id, passage.alignment_id = alignment.id as is_current
    from store.alignment join store.passage on passage.id = passage_id
    union all
    select labelling.run_id, passage_id, passage.alignment_id = alignment.id and label_run_id = labelling.run_id
    from store.labelling
    join store.alignment on alignment.id = labelling.alignment_id
    join store.passage on passage.id = passage_id
    union all
    select measuring.run_id, passage_id, passage.alignment_id = alignment.id and measure_run_id = measuring.run_id
    from store.measuring
    join store.alignment on alignment.id = measuring.alignment_id
    join store.passage on passage.id = passage_id
    union all
    select
        layering.run_id, passage_id,
        passage.alignment_id = alignment.id
            and rank() over (partition by alignment.id, layer order by chosen_at desc, layering.run_id desc) = 1
    from store.layering
    join store.alignment on alignment.id = layering.alignment_id
    join store.passage on passage.id = passage_id
)
select
    run.id as run_id,
    run.name,
    run.kind,
    (
        select string_agg(parent.name, ', ' order by parent.name)
        from store.run_parent join store.run as parent on parent.id = parent_id
        where run_parent.run_id = run.id
    ) as parent,
    count(distinct passage_id) as passages,
    count(*) filter (where is_current) as current_passages,
    run.parameters - 'trees' as parameters,
    run.created_at
from store.run left join covered on covered.run_id = run.id
group by run.id;
