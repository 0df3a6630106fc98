"""Rows to standard output, as they come; messages to standard error."""

import csv
import json
import sys
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from corpus.commands.options import Output
from corpus.rows import Rows, spreadsheet_safe

_ROWS_MEASURED = 1000
_WIDEST_PADDING = 80
_CONTROLS = {code: " " if chr(code).isspace() else "�" for code in (*range(0x20), *range(0x7F, 0xA0))}


def printable(text: str) -> str:
    """Text on one line, without the control characters that a terminal would obey."""
    return text.translate(_CONTROLS)


def say(message: str) -> None:
    print(*map(printable, message.split("\n")), sep="\n", file=sys.stderr)


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(abs(seconds) * 10), 600)
    return f"{'-' if seconds < 0 else ''}{minutes}:{tenths / 10:04.1f}"


def print_rows(rows: Rows, output: Output) -> None:
    {Output.TABLE: _print_table, Output.CSV: _print_csv, Output.JSON: _print_json}[output](rows)


def print_record(record: dict[str, Any], output: Output) -> None:
    """One row; as a table it reads downwards."""
    if output != Output.TABLE:
        print_rows(Rows.of([record]), output)
        return
    width = max(map(len, record))
    for name, value in record.items():
        print(f"{name:{width}}  {_table_cell(value)}".rstrip())


def _print_table(rows: Rows) -> None:
    """Columns take their widths from the first rows, so that any number of rows can follow."""
    from rich.cells import cell_len

    rest = iter(rows)
    first = list(islice(rest, _ROWS_MEASURED))
    columns = list(zip(rows.columns, *first, strict=True))
    widths = [min(max(cell_len(_table_cell(value)) for value in each), _WIDEST_PADDING) for each in columns]
    numeric = [any(type(value) in (int, float, Decimal) for value in each) for each in columns]

    def line(row: Sequence[Any]) -> str:
        cells = []
        for text, width, to_right in zip(map(_table_cell, row), widths, numeric, strict=True):
            padding = " " * (width - (len(text) if text.isascii() else cell_len(text)))
            cells.append(padding + text if to_right else text + padding)
        return "  ".join(cells).rstrip() + "\n"

    if columns:
        rule = ["─" * width for width in widths]
        sys.stdout.writelines(map(line, chain([rows.columns, rule], first, rest)))


def _table_cell(value: Any) -> str:
    if isinstance(value, float | Decimal):
        number = float(value)
        return f"{number:.3g}" if abs(number) < 0.01 else f"{number:.4f}".rstrip("0").rstrip(".")
    return printable(_as_text(value))


def _print_csv(rows: Rows) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    cells: dict[type, Callable[[Any], str]] = {
        str: lru_cache(1 << 16)(spreadsheet_safe),
        int: str,
        float: str,
    }
    writer.writerows(
        [cells.get(type(value), _as_text)(value) for value in row] for row in chain([rows.columns], rows)
    )


def _as_text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    return _encode(value) if isinstance(value, list | tuple | dict) else str(value)


def _print_json(rows: Rows) -> None:
    keys, opening = rows.keys, "[\n"
    for row in rows:
        sys.stdout.write(opening + _encode(dict(zip(keys, row, strict=True))))
        opening = ",\n"
    print("[]" if opening == "[\n" else "\n]")


def _encode(value: Any) -> str:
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
