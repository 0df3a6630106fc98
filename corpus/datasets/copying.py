"""Copy the picked sentences into a version, each as one line of JSON, with the values that the views show."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpus.datasets.version import json_line
from corpus.db.connection import Connection
from corpus.db.freezing import (
    PickedSentence,
    keep_moved_phones,
    number_picked,
    read_picked_sentences,
    write_examples,
)
from corpus.db.word_table import in_batches, nullable, read_shown_blocks, read_word_table

BATCH_WORDS = 20_000
_ORIGIN = ("book", "passage", "chapter", "speaker", "genre")
_ALWAYS_READ = {*_ORIGIN, "passage_id", "sentence_id", "start_s", "end_s", "emphatic", "level", "syllables"}
_ALWAYS_READ |= {"status", "spoken", "corrected", "excluded"}


def copy_sentences(
    connection: Connection, version_id: int | None, words: pa.Schema, lists: Mapping[str, str], whole: bool
) -> None:
    """Write the examples. `lists` names the column of `words` behind each field beyond the fixed ones."""
    holding = number_picked(connection, version_id)
    keep_moved_phones(connection, version_id)
    schema = columns_to_copy(words, lists)
    blocks = [block for block in read_shown_blocks(connection) if block.id in holding]
    for batch in in_batches(blocks, BATCH_WORDS):
        sentences = read_picked_sentences(connection, [block.id for block in batch])
        table = read_word_table(connection, batch, schema)
        table = table.filter(np.isin(table["sentence_id"], [each.sentence_id for each in sentences]))
        languages = {block.passage_id: block.language for block in batch}
        write_examples(
            connection, version_id, sentences, example_contents(sentences, table, languages, lists, whole)
        )


def columns_to_copy(words: pa.Schema, lists: Mapping[str, str]) -> pa.Schema:
    return pa.schema([each for each in words if each.name in {*_ALWAYS_READ, *lists.values()}])


def example_contents(
    sentences: Sequence[PickedSentence],
    words: pa.Table,
    languages: Mapping[int, str],
    lists: Mapping[str, str],
    whole: bool,
) -> Iterator[tuple[int, int, bytes]]:
    """Yield each sentence's numbers of labels and of positive labels, and its line. `words` are theirs."""
    sizes, lengths = [each.words for each in sentences], [len(each.is_word) for each in sentences]
    firsts, offsets = np.cumsum([0, *sizes[:-1]]), pa.array(np.cumsum([0, *lengths]), pa.int32())
    is_word = np.frombuffer("".join(each.is_word for each in sentences).encode(), np.uint8) == ord("t")
    word_of_token = pa.array(np.cumsum(is_word) - 1, mask=~is_word)
    column = {name: words[name].combine_chunks() for name in words.column_names}
    starts, ends = (np.rint(words[name].to_numpy() * 1e6) / 1e6 for name in ("start_s", "end_s"))

    def listed(values: pa.Array, punctuation: str = "null") -> pa.Array:
        return _json_lists(_json(values).take(word_of_token).fill_null(punctuation), offsets)

    origins = {name: _json(column[name].take(firsts)) for name in _ORIGIN}
    passages = column["passage_id"].take(firsts).to_pylist()
    origins["language"] = _json(pa.array([languages[each] for each in passages]))
    origins["start_s"] = _json(nullable(np.fmin.reduceat(starts, firsts)))
    origins["end_s"] = _json(nullable(np.fmax.reduceat(ends, firsts)))
    labels = column["emphatic"].cast(pa.int8())
    by_token = {
        "labels": listed(labels, "0"),
        "levels": listed(column["level"]),
        **{name: listed(column[name]) for name in ("syllables", "status", "spoken")},
        "starts": listed(nullable(starts)),
        "ends": listed(nullable(ends)),
        "corrected": listed(column["corrected"], "false"),
    }
    if whole:
        excluded = column["excluded"].take(np.repeat(firsts, lengths))
        by_token["excluded"] = _json_lists(_json(excluded), offsets)
        # Models of sentence boundaries take every measure as a number.
        column["speaker_change"] = column["speaker_change"].cast(pa.int8())
    by_token |= {name: listed(column[source]) for name, source in lists.items()}
    lines = pc.binary_join_element_wise(
        pa.array([each.opening for each in sentences]),
        *_members(origins),
        ",",
        pa.array([each.wording for each in sentences]),
        *_members(by_token),
        "}",
        "",
    )
    labelled = np.add.reduceat(labels.is_valid().to_numpy(zero_copy_only=False), firsts, dtype=int)
    positive = np.add.reduceat(labels.fill_null(0).to_numpy(), firsts, dtype=int)
    return zip(labelled.tolist(), positive.tolist(), lines.cast(pa.binary()).to_pylist(), strict=True)


def _members(fields: Mapping[str, pa.Array]) -> list[str | pa.Array]:
    return [part for name, values in fields.items() for part in (f",{json_line(name)}:", values)]


def _json(values: pa.Array) -> pa.Array:
    """Write each value as JSON."""
    if not pa.types.is_string(values.type):
        return values.cast(pa.string()).fill_null("null")
    encoded = values.dictionary_encode()
    quoted = pa.array(list(map(json_line, encoded.dictionary.to_pylist())), pa.string())
    return quoted.take(encoded.indices).fill_null("null")


def _json_lists(items: pa.Array, offsets: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(
        "[", pc.binary_join(pa.ListArray.from_arrays(offsets, items), ","), "]", ""
    )
