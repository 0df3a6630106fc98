-- What each imported TextGrid said, so that a later version of it can be told from somebody else's.

create table store.grid_import (
    alignment_id integer references store.alignment on delete cascade,
    origin text,
    number integer,
    lineage integer not null,
    author text not null,
    folder text,
    name text not null,
    edits jsonb not null,
    primary key (alignment_id, origin, number)
);
