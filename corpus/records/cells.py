"""The values of rows as text, the same in a terminal, a page and a file."""

import csv
import json
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from itertools import chain
from numbers import Number
from typing import Any, TextIO

from corpus.records.rows import Rows, spreadsheet_safe


def readable(value: Any) -> str:
    """Format a value for people to read, with numbers rounded."""
    if isinstance(value, float | Decimal):
        return f"{float(value):.3g}" if abs(float(value)) < 0.01 else f"{value:.4f}".rstrip("0").rstrip(".")
    return _as_text(value)


def write_csv(rows: Rows, file: TextIO) -> None:
    writer = csv.writer(file, lineterminator="\n")
    cells: dict[type, Callable[[Any], str]] = {
        str: lru_cache(1 << 16)(spreadsheet_safe),
        int: str,
        float: str,
    }
    writer.writerows(
        [cells.get(type(value), _guarded)(value) for value in row] for row in chain([rows.columns], rows)
    )


def _guarded(value: Any) -> str:
    text = _as_text(value)
    return text if isinstance(value, Number) else spreadsheet_safe(text)


def _as_text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    return json_text(value) if isinstance(value, list | tuple | dict) else str(value)


def json_text(value: Any) -> str:
    try:
        return _STRICT_JSON.encode(value)
    except ValueError:
        # JSON has no NaN or infinity: they become null.
        plain = json.loads(json.dumps(value, default=_as_json), parse_constant=lambda _: None)
        return _STRICT_JSON.encode(plain)


def _as_json(value: Any) -> Any:
    if isinstance(value, Decimal):
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    return str(value)


_STRICT_JSON = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_as_json)
