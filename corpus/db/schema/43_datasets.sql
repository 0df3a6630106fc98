create or replace view datasets as
select
    dataset.name as dataset,
    version.number as version,
    dataset.holds,
    version.details ->> 'task' as task,
    dataset.unit as split_by,
    version.details ->> 'query' as query,
    version.digest as hash,
    version.created_at
from store.dataset join store.dataset_version as version on version.dataset_id = dataset.id;

create or replace view examples as
select dataset.name as dataset, version.number as version, split, sentence_id, content::json
from store.dataset
join store.dataset_version as version on version.dataset_id = dataset.id
join store.example on example.version_id = version.id
where not repeated;

comment on view datasets is 'One row per version of a frozen dataset.';
comment on column datasets.dataset is 'The dataset''s name.';
comment on column datasets.version is '1, 2, ...';
comment on column datasets.holds is 'sentences or passages of the corpus, or text from files.';
comment on column datasets.task is 'What the labels say: emphasis, boundaries, compression, gaze or tagging.';
comment on column datasets.split_by is 'The unit that is never divided between splits.';
comment on column datasets.query is 'The SQL that chose the examples, if any.';
comment on column datasets.hash is 'SHA-256 of the content.';
comment on column datasets.created_at is 'When the version was frozen.';
comment on view examples is 'One row per sentence of a dataset version.';
comment on column examples.dataset is 'The dataset''s name.';
comment on column examples.version is 'The dataset''s version.';
comment on column examples.split is 'train, dev or test.';
comment on column examples.sentence_id is 'Joins to sentences and words; null for text from files.';
comment on column examples.content is 'The sentence as it was frozen: tokens, labels and the rest.';
