"""The catalogue's columns that hold people's annotations."""

from collections.abc import Mapping
from typing import NamedTuple, cast

from corpus.db import catalogue
from corpus.db.annotations import distinct_values
from corpus.db.catalogue import Column, Type, Unit
from corpus.db.columns import enter_columns
from corpus.db.connection import Connection
from corpus.db.views import own_columns
from corpus.formats.annotations.values import type_of

# The unit by which values are laid out in blocks. A sentence has one passage and one speaker.
_LAID_BY: dict[str, Unit] = {
    "speaker": "sentence",
    "passage": "sentence",
    "sentence": "sentence",
    "word": "word",
    "word type": "word",
}
_UNIT_OF_LAYER = {f"{unit} annotation": unit for unit in _LAID_BY}


class Attached(NamedTuple):
    """A column, and what people attach it to: a speaker, passage, sentence, word or word type."""

    column: Column
    unit: str


def attached_columns(connection: Connection) -> dict[str, Attached]:
    columns = (each for each in catalogue.read_columns(connection) if each.layer in _UNIT_OF_LAYER)
    return {each.name: Attached(each, _UNIT_OF_LAYER[each.layer]) for each in columns}


def taken_names(connection: Connection, unit: str) -> set[str]:
    """Name the columns that are nobody's annotations, in the views that show what is attached to a unit."""
    views = set(_column("", unit, "text").views)
    layers = (each for each in catalogue.read_columns(connection) if each.layer not in _UNIT_OF_LAYER)
    own = {name for view in views for name in own_columns(connection, view)}
    return own | {each.name for each in layers if views & set(each.views)}


def settle_columns(connection: Connection, units: Mapping[str, str]) -> list[Column]:
    """Give these columns the types that their values have now, and drop those that have no values.

    Returns the columns that are new to the catalogue, which are empty and not yet in the views.
    """
    present, gone, new = attached_columns(connection), [], []
    for name, unit in units.items():
        values = distinct_values(connection, name)
        kind = cast(Type, type_of(values)) if values else None
        if name in present and present[name].column.type == kind:
            continue
        gone += [present[name].column] if name in present else []
        new += [_column(name, unit, kind)] if kind else []
    catalogue.drop_columns(connection, gone)
    return enter_columns(connection, new, catalogue.built_in_names)[0]


def analyse(connection: Connection, *tables: str) -> None:
    """Sample tables that have just got a column's rows, or plans would take that column to have none."""
    connection.execute(f"analyze (skip_locked) {', '.join(f'store.{table}' for table in tables)}")


def _column(name: str, unit: str, kind: Type) -> Column:
    meaning = (
        f"The value that most authors have attached to the {unit}, and of equally common ones the latest"
    )
    return Column(name, f"{unit} annotation", _LAID_BY[unit], kind, meaning, attached=True)
