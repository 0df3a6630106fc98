"""Write the SQL by which a view or a search reads a column of the catalogue."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from psycopg import sql

from corpus.db.columns import MEASURE_LAYER, Column
from corpus.db.runs import digest_of


class _Keys(NamedTuple):
    """How a view's row finds its values, in the terms of the view's own file."""

    block: str
    sentence: str
    slot: str
    position: str = "null"


_KEYS = {
    "words": _Keys("word.block_id", "0", "word.slot", "word.position"),
    "sentences": _Keys("block.id", "0", "nullif(aligned.slots[1], -1)", "aligned.first_position"),
    "phones": _Keys("block.id", "phones.sentence_id", "phone.nth - 1"),
    "syllables": _Keys("block.id", "divided.sentence_id", "syllable.nth - 1"),
}
# These views have no blocks, and read their attached columns from the annotations that match a row.
_ANNOTATED = {"passages": "passage_id = shown.passage_id", "speakers": "subject = person.speaker"}
_SQL_TYPES = {"number": "double precision", "flag": "boolean", "text": "text"}

WITH_COLUMNS = (*_KEYS, *_ANNOTATED)


def with_columns(view: str, query: str, columns: Sequence[Column]) -> str:
    """Add columns to the query of a view's file, at the comments that mark their places."""
    if view in _ANNOTATED:
        return _with_annotations(query, columns, _ANNOTATED[view])
    return _with_layers(query, columns, _KEYS[view])


def _with_annotations(query: str, columns: Sequence[Column], match: str) -> str:
    selected = (
        f""", (
            select store.agreed(array_agg(value order by id)) from store.annotation
            where {match} and name = {sql.quote(column.name)} and replaced_by is null
        )::{_SQL_TYPES[column.type]} as {quoted(column.name)}"""
        for column in columns
    )
    return query.replace("/* columns */", "".join(selected))


def _with_layers(query: str, columns: Sequence[Column], keys: _Keys) -> str:
    """Fill in a view's marks.

    Each column gets an expression at `columns`, and an outer join at `joins`. The joins at `runs` find which
    of a layer's rows a block shows. A view that finds this in a subquery hands it on at `editions`.
    """
    marks: dict[str, dict[str, None]] = {"columns": {}, "joins": {}, "runs": {}, "editions": {}}
    for column in columns:
        edition, run_joins = edition_of(column, "shown")
        marks["runs"] |= dict.fromkeys(run_joins)
        if not column.attached and "/* editions */" in query:
            marks["editions"][f", {edition} as edition{_alias(column)}"] = None
            edition = f"block.edition{_alias(column)}"
        marks["joins"][values_join(column, keys.block, edition, keys.sentence)] = None
        marks["columns"][f", {_value(column, keys)} as {quoted(column.name)}"] = None
    return re.sub(r"/\* (\w+) \*/", lambda mark: "\n".join(marks[mark[1]]), query)


def _value(column: Column, keys: _Keys) -> str:
    row, slot = f"values{column.id}", keys.slot
    if column.layer != MEASURE_LAYER and keys.sentence == "0":
        slot = f"store.place({slot}, {keys.position}, {row}.known, {row}.unspoken)"
    if column.type == "text":
        # Read once a query, and only by one that names the column. Unlike an array of text, a JSON array
        # reaches an element without passing over those before it.
        return f"(select jsonb_agg(term order by code) from {terms_of(column)}) ->> {row}.amounts[{slot} + 1]"
    if column.type == "flag":
        return f"store.amount({row}.amounts, {slot}) > 0"
    if column.rounded:
        return f"store.amount({row}.amounts, {slot})"
    return f"nullif({row}.numbers[{slot} + 1], 'NaN')"


def terms_of(column: Column) -> str:
    """Write a table of every `code` of a text column from 0, with its `term`, or null for one not in use."""
    known = f"from store.term where column_id = {column.id}"
    return (
        f"generate_series(0, (select max(code) {known})) as code "
        f"left join (select code, term {known}) as known using (code)"
    )


def edition_of(column: Column, shown: str) -> tuple[str, list[str]]:
    """Write the expression for the edition of a column that `block` shows, and the joins that it needs.

    `shown` is the query's name for its row of `store.shown`.
    """
    if column.attached:
        return "0", []
    run, joins = f"{shown}.measure_run_id", []
    if column.layer != MEASURE_LAYER:
        row, key = f"run{_alias(column)}", f"({sql.quote(column.layer)}, {shown}.alignment_id)"
        joins = [f"left join store.shown_layer as {row} on ({row}.layer, {row}.alignment_id) = {key}"]
        run = f"{row}.run_id"
    is_corrected = f"(block.id, {run}) in (select block_id, run_id from store.corrected_block)"
    return f"case when {is_corrected} then -{run} else {run} end", joins


def _alias(column: Column) -> str:
    """Make the name of a column's layer, whatever it is, fit to end an identifier."""
    return f"_{column.layer}" if column.layer == MEASURE_LAYER else f"_{digest_of(column.layer)[:12]}"


def values_join(column: Column, block: str, edition: str, sentence: str = "0") -> str:
    """Write the join that finds a column's row of `block_value`, under the name values1 for column 1."""
    row = f"values{column.id}"
    key = f"({row}.column_id, {row}.block_id, {row}.edition, {row}.sentence_id)"
    return f"left join store.block_value as {row} on {key} = ({column.id}, {block}, {edition}, {sentence})"


def quoted(name: str) -> str:
    return sql.Identifier(name).as_string(None)
