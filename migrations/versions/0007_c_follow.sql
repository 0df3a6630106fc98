-- A correction is placed by looking only at those that overlap it, so a placement says where it ends.
-- For the labels and exclusions placed so far, the end of the passage is a safe bound.
alter table store.placement add last_position integer;
update store.placement set last_position = case
    when correction.time_s is null then alignment.aligned + alignment.doubtful + alignment.unspoken
    else placement.position
end
from store.correction, store.alignment
where correction.id = correction_id and alignment.id = alignment_id;
alter table store.placement alter last_position set not null;

-- A run that has a row here shows values that follow the alignment's moved boundaries. Those moved so far
-- have none, so they are followed when the corpus is next opened.
create table store.followed (
    alignment_id integer references store.alignment on delete cascade,
    run_id integer references store.run on delete cascade,
    baselines text not null,
    lacks_audio boolean not null,
    primary key (alignment_id, run_id)
);

create table store.track (
    revision_id integer references store.revision on delete cascade,
    first_frame integer,
    channels integer not null,
    f0_hz bytea not null,
    power bytea not null,
    primary key (revision_id, first_frame),
    constraint tracks_agree check (length(f0_hz) = all(array[length(power)]))
);
alter table store.track
    alter f0_hz set statistics 0, alter f0_hz set storage external,
    alter power set statistics 0, alter power set storage external;
