"""Decide which columns of `words` a version carries beyond its fixed fields, and under which names."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import NamedTuple

import pyarrow as pa

from corpus.errors import EmphoraError
from corpus.records.examples import fields_of

_DEFAULT = ("confidence",)
_OF_CLIPS = ("sentence_id", "position")
# Columns of `words` that every example has already, under these names or as `tokens`, `labels` and so on.
_FIXED = {"book", "passage", "chapter", "speaker", "genre", "word", "emphatic", "level", "start_s", "end_s"}
_FIXED |= {"syllables", "status", "spoken", "corrected"}
# What the formats call their own columns, keys and tiers.
_RESERVED = {"token", "label", "normalized_text", "word_index", "sentences", "words", "phones", "emphora"}
_RESERVED |= {"speakers"}
_TYPES = {pa.int32(): "int64", pa.float64(): "float64", pa.bool_(): "bool", pa.string(): "string"}


class Carried(NamedTuple):
    """A column of `words` as the field `name` of an example. It was `asked` for, or is there by default."""

    name: str
    column: str
    type: str
    meaning: str
    asked: bool


def choose_columns(
    words: pa.Schema, asked: Sequence[str], holds: str, present: Sequence[str], clips: bool = False
) -> list[Carried]:
    """Choose from the columns of the view. `present` are those that this version has in any case."""
    if "all" in asked and "all" not in words.names:
        asked = [*words.names, *(name for name in asked if name != "all")]
    if unknown := [name for name in asked if name not in words.names]:
        close = get_close_matches(unknown[0], words.names, 1)
        remedy = f"did you mean {close[0]}?" if close else "the view `catalogue` lists its columns"
        raise EmphoraError(f"the view `words` has no column {unknown[0]!r}; {remedy}")
    fixed = _FIXED | ({"excluded"} if holds == "passages" else set())
    taken = {*fields_of(holds, ""), *_RESERVED}
    carried = []
    for column in (
        each
        for each in dict.fromkeys([*_DEFAULT, *(_OF_CLIPS * clips), *asked])
        if each not in {*fixed, *present}
    ):
        name, field = column, words.field(column)
        while name in taken or (name != column and name in words.names):
            name = f"attached_{name}"
        meaning = field.metadata[b"meaning"].decode()
        carried.append(Carried(name, column, _TYPES[field.type], meaning, column in asked))
    return carried
