create or replace view trials as
select name as experiment, version, recipe, cell::json, seed, metrics, curve, model, trial.created_at
from store.experiment join store.trial on trial.experiment_id = experiment.id;

comment on view trials is 'One row per finished trial of an experiment.';
comment on column trials.experiment is 'The experiment''s name.';
comment on column trials.version is '1, 2, ...: other settings or data make a new version.';
comment on column trials.recipe is 'The settings, and the datasets with their hashes.';
comment on column trials.cell is 'The trial''s place in the grid: data, model, auxiliary task.';
comment on column trials.seed is 'The random seed.';
comment on column trials.metrics is 'The scores on held-out data.';
comment on column trials.curve is 'Training loss and dev scores, an entry per epoch.';
comment on column trials.model is 'The folder of the saved model, if it was kept.';
comment on column trials.created_at is 'When the trial was stored.';
