"""Tabular results, as the Python API returns them and the commands print them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from corpus.errors import EmphoraError

if TYPE_CHECKING:
    import pandas
    import pyarrow

# Dashes alone, a lone sign, or one signed number are no formula, and stay as they are.
_HARMLESS = r"(?:-+|[+@]|[-+](?:[0-9]+(?:[.,][0-9]+)*\.?|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?)\Z"
_FORMULA = re.compile(rf"[\t\r]|\s*(?!{_HARMLESS})[-+@=]")


@dataclass(frozen=True)
class Rows:
    """Named columns and their rows. Streamed rows can be read once; a list, any number of times."""

    columns: Sequence[str]
    rows: Iterable[Sequence[Any]]

    @classmethod
    def of(cls, records: Sequence[Mapping[str, Any]]) -> "Rows":
        """Rows from dictionaries that all have the same keys."""
        columns = list(records[0]) if records else []
        return cls(columns, [tuple(record[column] for column in columns) for record in records])

    def __iter__(self) -> Iterator[Sequence[Any]]:
        return iter(self.rows)

    @property
    def keys(self) -> list[str]:
        """The columns' names, numbered where they repeat (`avg`, `avg_2`), so that none hides another."""
        keys: list[str] = []
        for column in self.columns:
            key, number = column, 1
            while key in keys or (number > 1 and key in self.columns):
                number += 1
                key = f"{column}_{number}"
            keys.append(key)
        return keys

    def dicts(self) -> list[dict[str, Any]]:
        """Return each row as a dictionary."""
        keys = self.keys
        return [dict(zip(keys, row, strict=True)) for row in self]

    def to_arrow(self) -> "pyarrow.Table":
        """Return the rows as an Arrow table."""
        import pyarrow

        columns = list(zip(*self, strict=True)) or [() for _ in self.columns]
        return pyarrow.table([pyarrow.array(_without_decimals(column)) for column in columns], self.keys)

    def to_pandas(self) -> "pandas.DataFrame":
        """Return the rows as a data frame. It needs pandas."""
        return as_pandas(self.to_arrow())


def as_pandas(table: "pyarrow.Table") -> "pandas.DataFrame":
    from importlib.util import find_spec

    if find_spec("pandas") is None:
        raise EmphoraError("pandas is not installed; run `pip install pandas`, or use to_arrow()")
    frame: pandas.DataFrame = table.to_pandas()
    return frame


def spreadsheet_safe(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def _without_decimals(column: Sequence[Any]) -> Sequence[Any]:
    """Turn the decimals that SQL's `avg` gives into floats, since pandas would hold them as objects."""
    if isinstance(next((value for value in column if value is not None), None), Decimal):
        return [None if value is None else float(value) for value in column]
    return column
