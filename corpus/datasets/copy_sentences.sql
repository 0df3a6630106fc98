-- Copy each picked sentence into a dataset version, as one line of JSON.
insert into store.example
    (version_id, number, split, source, sentence_id, words, labelled, positive, text_key, repeated, content)
select
    %(version)s, each.place, each.split, each.source, each.sentence_id, each.words, token.labelled, token.positive,
    each.text_key, each.repeated,
    concat(
        '{"id":"', each.key, '_', to_char(sentence.number, 'FM99990000'), '","split":"', each.split, '",', each.origin,
        ',"start_s":', coalesce(token.start_s::text, 'null'),
        ',"end_s":', coalesce(token.end_s::text, 'null'),
        ',"text":', to_json(sentence.text),
        ',"tokens":', array_to_json(sentence.tokens),
        ',"is_word":', array_to_json(sentence.is_word),
        ',"labels":', array_to_json(token.labels),
        ',"levels":', array_to_json(token.levels),
        case when %(scored)s then concat(',"prominence":', array_to_json(token.prominence)) end,
        ',"syllables":', array_to_json(token.syllables),
        ',"status":', array_to_json(token.status),
        ',"spoken":', array_to_json(token.spoken),
        ',"starts":', array_to_json(token.starts),
        ',"ends":', array_to_json(token.ends),
        ',"corrected":', array_to_json(token.corrected),
        case when %(whole)s then concat(
            ',"excluded":', array_to_json(array_fill(each.excluded, array[cardinality(sentence.tokens)])), (
                select string_agg(
                    format(',"%%s":%%s', name, array_to_json(array(
                        select store.amount(amounts, slot) from unnest(token.slots) as slot
                    ))), '' order by nth
                )
                from unnest(%(measures)s::text[]) with ordinality as wanted (name, nth)
                left join lateral (
                    select amounts from store.block_value
                    where column_id = (select id from store.layer_column where (name, unit) = (wanted.name, 'word'))
                        and block_id = aligned.block_id and edition = store.edition(each.measure_run_id, (
                            select run_id from store.corrected_block
                            where (block_id, run_id) = (aligned.block_id, each.measure_run_id)
                        ))
                    offset 0
                ) as measured on true
            )
        ) end,
        '}'
    )
from (
    select
        row_number() over (order by picked.repeated, picked.split, voice.source, picked.sentence_id) as place,
        picked.split, picked.sentence_id, picked.words, picked.text_key, picked.excluded, picked.repeated, voice.*
    from picked
    join (
        select
            speaker.id, source.number as source, source.key, source.alignment_id, source.label_run_id,
            source.measure_run_id,
            format(
                '"book":%%s,"passage":%%s,"chapter":%%s,"speaker":%%s,"genre":%%s,"language":%%s',
                to_json(book.title), to_json(passage.name), to_json(passage.chapter),
                coalesce(to_json(speaker.name), 'null'), coalesce(to_json(book.genre), 'null'),
                to_json(revision.language)
            ) as origin
        from store.dataset_source as source
        join store.alignment on alignment.id = source.alignment_id
        join store.revision on revision.id = alignment.revision_id
        join store.passage on passage.id = alignment.passage_id
        join store.book on book.id = passage.book_id
        join store.speaker on speaker.passage_id = passage.id
        where source.version_id = %(version)s
        offset 0
    ) as voice on voice.id = picked.speaker_id
) as each
-- `offset 0` keeps each of these a look-up by key, made once a sentence.
cross join lateral (
    select *, array_positions(is_word, true) as word_places from store.sentence where id = each.sentence_id offset 0
) as sentence
cross join lateral (
    select
        aligned.block_id, aligned.first_position, label.levels, label.syllables, fix.corrected, fix.slots, fix.starts,
        fix.ends, label.prominence, label.scored, label.emphatic, fix.relabelled, fix.emphatic as set_emphatic
    from store.aligned_sentence as aligned
    join store.shown_label as label on (label.block_id, label.run_id) = (aligned.block_id, each.label_run_id)
    left join store.block_correction as fix on fix.block_id = aligned.block_id
    where aligned.sentence_id = each.sentence_id and label.alignment_id = each.alignment_id
    offset 0
) as aligned
cross join lateral (
    select
        count(label) filter (where slot is not null) as labelled,
        count(nullif(label, 0)) as positive,
        array_agg(label) as labels,
        array_agg(nullif(get_byte(aligned.levels, slot), 0)) as levels,
        array_agg(store.amount(aligned.prominence, slot)) as prominence,
        array_agg(nullif(get_byte(aligned.syllables, slot), 0)) as syllables,
        array_agg(status) as status,
        array_agg(spoken) as spoken,
        array_agg(start_s) as starts,
        array_agg(end_s) as ends,
        array_agg((get_bit(aligned.corrected, slot) = 1) is true) as corrected,
        array_agg(slot) as slots,
        min(start_s) as start_s,
        max(end_s) as end_s
    from (
        select
            sentence.word_places[number] as place, slot, status, spoken,
            store.seconds(0, store.retimed(start_s, slot, aligned.slots, aligned.starts)) as start_s,
            store.seconds(0, store.retimed(end_s, slot, aligned.slots, aligned.ends)) as end_s,
            store.word_label(
                slot, aligned.levels, aligned.scored, aligned.emphatic, aligned.relabelled, aligned.set_emphatic
            )::integer as label
        from store.word
        where block_id = aligned.block_id
            and position between aligned.first_position and aligned.first_position + each.words - 1
        union all
        select unnest(array_positions(sentence.is_word, false)), null, null, null, null, null, 0
        order by place
    ) as token
) as token
