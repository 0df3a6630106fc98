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
