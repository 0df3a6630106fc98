"""Tell numbers and flags from text in a column of annotations, and give each value one spelling."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache

from corpus.errors import EmphoraError
from corpus.formats.tables import parse_number

# `none`, `-` and `*` are labels in their own right, in ToBI for one. Only among numbers are they gaps.
_MISSING = {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "--undefined--"}
_MISSING |= {"#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
_MISSING_NUMBERS = {"-", "--", "–", "—", ".", "na", "None", "inf", "-inf", "Inf", "-Inf"}
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，－＋", "0123456789.,-+")
# Python's own idea of a number is wider: it would read the item `1_2` as 12, and the code `007` as 7.
_NUMBER = re.compile(
    r"[-+−]?(?!0[0-9])(?:[0-9]{1,3}(?:[\s',.][0-9]{3}){1,4}|[0-9]{1,15}|(?=[.,][0-9]))"
    r"(?:[.,][0-9]{0,30})?(?:[eE][-+]?[0-9]{1,2})?"
)
_THOUSANDS = re.compile(r"[-+−]?[1-9][0-9]{0,2}([.,])[0-9]{3}(\1[0-9]{3})*")
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,30})?(?:e[-+][0-9]{2})?")
_FLAGS = {"true", "false"}


def is_missing(cell: str) -> bool:
    return cell in _MISSING


def plain_values(cells: Mapping[str, object], name: object) -> dict[str, str | None]:
    """Map a column's distinct cells to their values as they are stored, or to None for a missing one.

    `cells` tells where in the file `name` each is first found. Unless all are numbers, or all are true or
    false, they stay as they were written.
    """
    values: dict[str, str | None] = dict.fromkeys(cells)
    filled = [cell for cell in cells if cell not in _MISSING]
    numbers = {cell: cell.translate(_FULL_WIDTH) for cell in filled if cell not in _MISSING_NUMBERS}
    if all(cell.lower() in _FLAGS for cell in filled):
        return values | {cell: cell.lower() for cell in filled}
    places = {number: cells[cell] for cell, number in numbers.items()}
    if all(map(_NUMBER.fullmatch, places)) and (read := _numbers(places, name)):
        return values | {cell: read[number] for cell, number in numbers.items()}
    return values | {cell: cell.replace("\N{NO-BREAK SPACE}", " ") for cell in filled}


@lru_cache(maxsize=4096)
def plain_value(cell: str) -> str | None:
    """Read a cell apart from its column, to compare it with a stored value."""
    try:
        return plain_values({cell: ""}, "")[cell]
    except EmphoraError:
        return cell


def values_of_type(cells: Mapping[str, object], name: object, kind: str) -> dict[str, str | None]:
    """Do as `plain_values` for a column that must hold numbers, or flags. Other cells are left out."""
    gaps = _MISSING | _MISSING_NUMBERS if kind == "number" else _MISSING
    fitting = {
        cell: where
        for cell, where in cells.items()
        if (_NUMBER.fullmatch(cell.translate(_FULL_WIDTH)) if kind == "number" else cell.lower() in _FLAGS)
    }
    read = plain_values(fitting, name)
    values = {cell: value for cell, value in read.items() if value and type_of([value]) == kind}
    return {**dict.fromkeys(gaps & cells.keys()), **values}


def type_of(values: Collection[str]) -> str:
    """Return the type of a column that holds these stored values: number, flag or text."""
    if all(map(is_number, values)):
        return "number"
    return "flag" if _FLAGS.issuperset(values) else "text"


def is_number(value: str) -> bool:
    return bool(_PLAIN_NUMBER.fullmatch(value))


def _numbers(cells: Mapping[str, object], name: object) -> dict[str, str] | None:
    """Read numbers with one decimal mark for the whole column. Return None if one is no number after all."""
    grouped = {cell: match for cell in cells if (match := _THOUSANDS.fullmatch(cell))}
    decimal = {max(".,", key=cell.rfind) for cell in cells if cell not in grouped and re.search("[.,]", cell)}
    decimal |= {"." if match[1] == "," else "," for match in grouped.values() if match[2]}
    read = {}
    for cell in cells:
        mark = grouped[cell][1] if cell in grouped else None
        if mark == "," and not decimal:
            raise EmphoraError(
                f"{name}, {cells[cell]}: {cell!r} may be {cell.replace(',', '')} or "
                f"{cell.replace(',', '.')}. Save the numbers with a decimal point, and no other separator."
            )
        try:
            number = parse_number(
                cell.replace(mark, "") if mark and decimal and mark not in decimal else cell
            )
        except ValueError:
            return None
        read[cell] = f"{(number or 0) + 0.0:.15g}"
    return read
