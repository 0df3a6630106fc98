-- What the statements of `emphora search` call. A mask has a bit for each spoken word.

create or replace aggregate store.strung(bit varying) (sfunc = bitcat, stype = bit varying, parallel = safe);

-- `store.marked(slot, 1)` is the mask of some words of a block, at the full width of one.
do $$ begin
    execute format(
        'create or replace aggregate store.marked(integer, integer) '
        '(sfunc = set_bit, combinefunc = bitor, stype = bit, initcond = %L, parallel = safe)', repeat('0', 512)
    );
end $$;

-- The mask of the items that pass a test: `store.below(items, bound)`, `store.among(codes, wanted)` and so on.
-- An expression tests 32 at once, since a loop or a query over single items takes several times as long.
do $$
declare
    signature text;
    shortcut text;
    test text;
begin
    for signature, shortcut, test in
        select
            name || '(items anyarray, bound double precision)',
            format('case when bound %1$s all(items) then true when not bound %1$s any(items) then false end', sign),
            format('bound %s items[done + %%s]', sign)
        from unnest(
            array['below', 'at_most', 'equal', 'unequal', 'at_least', 'above'], array['>', '>=', '=', '<>', '<=', '<']
        ) as comparison (name, sign)
        union all
        select 'among(items integer[], wanted bit varying)', 'null', 'get_bit(wanted, items[done + %s]) = 1'
    loop
        execute format($function$
            create or replace function store.%s returns bit varying language plpgsql immutable strict parallel safe cost 5000
            as $body$
            declare
                all_alike boolean := %s;
                mask bit varying := '';
            begin
                if all_alike is not null then
                    return repeat(all_alike::int::text, cardinality(items));
                end if;
                for done in 0 .. cardinality(items) - 1 by 32 loop
                    mask := mask || (%s)::bit(32);
                end loop;
                return substring(mask for cardinality(items));
            end $body$
            $function$, signature, shortcut, (
                select string_agg(format('case when %s then %s else 0 end', format(test, n), 1 << 32 - n), ' | ')
                from generate_series(1, 32) as n
            )
        );
    end loop;
end $$;

-- A mask in which the retimed words' bits are those of `passing`, which has one for each of `slots`.
create or replace function store.patched(mask bit varying, slots integer[], passing bit varying)
returns bit varying language plpgsql immutable parallel safe as $$
begin
    for nth in 1 .. coalesce(length(passing), 0) loop
        mask := set_bit(mask, slots[nth], get_bit(passing, nth - 1));
    end loop;
    return mask;
end $$;

-- The retimed words' durations; given the block's syllables, their standard durations.
create or replace function store.durations(
    slots integer[], starts double precision[], ends double precision[], syllables bytea default ''
) returns double precision[] language plpgsql immutable strict parallel safe as $$
declare
    durations double precision[] := '{}';
begin
    for nth in 1 .. cardinality(slots) loop
        durations[nth] := store.seconds(
            starts[nth], ends[nth],
            case when syllables = '' then 1 else nullif(get_byte(syllables, slots[nth]), 0) end
        );
    end loop;
    return durations;
end $$;

-- Run a position automaton from every word at once, a word further each round. Returns where the matches
-- of each length start, less those that lie inside a longer one. An empty mask is kept as null, to save work.
create or replace function store.match(
    masks bit varying[], sentence_starts bit varying, state_masks integer[], first_states integer[],
    last_states integer[], moves_from integer[], moves_to integer[], starts_sentence boolean, ends_sentence boolean
) returns table (length integer, starts bit varying) language plpgsql immutable parallel safe rows 2 as $$
declare
    nowhere bit varying := sentence_starts # sentence_starts;
    inside bit varying := ~sentence_starts;
    may_start bit varying := case when starts_sentence then sentence_starts else ~nowhere end;
    may_end bit varying := case when ends_sentence then ~(inside << 1) else ~nowhere end;
    live bit varying[];  -- by state: the words at which a match of this round's length is in it
    entering bit varying[];
    endings bit varying[];  -- by length
    covered bit varying;
    words bit varying;
    state integer;
begin
    foreach state in array first_states loop
        live[state] := masks[state_masks[state]] & may_start;
    end loop;
    for test in 1 .. cardinality(masks) loop
        masks[test] := masks[test] & inside;
    end loop;
    while live is not null loop
        words := null;
        foreach state in array last_states loop
            words := coalesce(words | live[state], words, live[state]);
        end loop;
        endings := array_append(endings, nullif(words & may_end, nowhere)::bit varying);
        entering := null;
        for step in 1 .. cardinality(moves_from) loop
            words := live[moves_from[step]];
            continue when words is null;
            entering[moves_to[step]] := coalesce(entering[moves_to[step]] | words, words);
        end loop;
        live := null;
        exit when entering is null;
        for state in array_lower(entering, 1) .. array_upper(entering, 1) loop
            words := (entering[state] >> 1) & masks[state_masks[state]];
            if words <> nowhere then
                live[state] := words;
            end if;
        end loop;
    end loop;
    for size in reverse cardinality(endings) .. 1 loop
        -- A stretch one word shorter lies inside if it ends at the same word or at the one before.
        covered := covered | (covered << 1);
        words := coalesce(endings[size] & (~covered), endings[size]);
        if words <> nowhere then
            length := size;
            starts := words << (size - 1);
            return next;
            covered := coalesce(covered | words, words);
        end if;
    end loop;
end $$;

-- The sentence around a match, with what a concordance shows of it.
create or replace function store.hit(hit_block integer, label_run integer, first_slot integer, length integer)
returns table (
    book text, passage text, speaker text, sentence_id integer, "position" integer, start_s double precision,
    end_s double precision, audio text, first_word integer, last_word integer, slots integer[], levels bytea,
    emphatic text, corrected text, excluded boolean, text text, tokens text[], is_word boolean[]
) language sql stable rows 1 as $$
    select
        book.title, passage.name, speaker.name, sentence.id, aligned.first_position + first_word - 1,
        times.start_s, times.end_s, revision.audio, first_word, last_word, aligned.slots, label.levels,
        store.amended(label.emphatic, fix.relabelled, fix.emphatic)::text, fix.corrected::text,
        (sentence.id = any(fix.excluded_sentences)) is true, sentence.text, sentence.tokens, sentence.is_word
    from (
        select *, array_position(slots, first_slot) as first_word,
            array_position(slots, first_slot + length - 1) as last_word
        from store.aligned_sentence where block_id = hit_block and first_slot = any(slots) limit 1
    ) as aligned
    left join store.block_correction as fix on fix.block_id = hit_block
    cross join lateral (
        select
            min(store.retimed(start_s, slot, fix.slots, fix.starts)) as start_s,
            max(store.retimed(end_s, slot, fix.slots, fix.ends)) as end_s
        from store.word
        where block_id = hit_block
            and position between aligned.first_position + first_word - 1 and aligned.first_position + last_word - 1
    ) as times
    join store.sentence on sentence.id = aligned.sentence_id
    join store.speaker on speaker.id = sentence.speaker_id
    join store.transcript on transcript.id = sentence.transcript_id
    join store.revision on revision.id = transcript.revision_id
    join store.passage on passage.id = revision.passage_id
    join store.book on book.id = passage.book_id
    left join store.shown_label as label on (label.block_id, label.run_id) = (hit_block, label_run)
    offset 0  -- so that it is planned by itself, as a chain of look-ups by key
$$;
