"""Delimited tables as people and spreadsheets save them."""

import csv
import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from corpus.errors import EmphoraError

# None is any run of white space.
_SEPARATORS = ("\t", ",", ";", "|", None)
HEADER_WITHIN = 50  # lines
_LONGEST_CELL = 50  # lines
_MISSING = frozenset(
    {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "--", "*", "--undefined--"}
)
_RULE = re.compile(r"[\s,;|\"]*+|(?>[\s,;|\"=:+-]*?(?:---|===))[\s,;|\"=:+-]*+")


class Row(NamedTuple):
    """`cells` lacks the columns that the table, or a short line, does not have."""

    line: int
    cells: dict[str, str]


class Table(NamedTuple):
    """`headings` gives each column that was found as the file spells it. `rows` can be read once."""

    headings: dict[str, str]
    rows: Iterator[Row]


def heading_key(heading: str) -> str:
    """`Start Time (s)`, `start_time` and `startTime` are one heading."""
    return re.sub(r"\(.{0,20}\)|\[.{0,20}\]|[\W_]", "", heading.casefold())


def parse_table(
    text: str,
    name: object,
    columns: Mapping[str, Sequence[str]],
    required: Collection[str],
    implied: str | None = None,
) -> Table:
    """Find the header, under any title lines, and the separator that it uses.

    `columns` maps each wanted column to the headings it may have, best first. `name` is for messages.
    `implied` is the line that would head a table that is known to have none.
    """
    if implied:
        headings, rows = parse_table(f"{implied}\n{text}", name, columns, required)
        return Table(headings, (row._replace(line=row.line - 1) for row in rows))
    lines = text.split("\n")
    wanted = {column: [heading_key(each) for each in headings] for column, headings in columns.items()}
    closest: dict[str, int] = {}
    for index, line in enumerate(lines[:HEADER_WITHIN]):
        for separator in _SEPARATORS:
            header = split_line(line[:10_000], separator)
            keys = [heading_key(cell) for cell in header]
            found = {column: [key for key in options if key in keys] for column, options in wanted.items()}
            places = {column: keys.index(options[0]) for column, options in found.items() if options}
            if separator is None and (len(places) < len(keys) - len(places) or re.search("[,;|\t]", line)):
                continue  # a title that happens to hold the words
            if places.keys() >= set(required):
                if twice := [header[place] for place in places.values() if keys.count(keys[place]) > 1]:
                    raise EmphoraError(f"{name}, line {index + 1}: two columns are {twice[0]!r}; rename one.")
                headings = {column: header[place].strip() for column, place in places.items()}
                records = _records(lines, index, separator, len(header), name)
                return Table(headings, (_row(*record, places) for record in records))
            closest = max(closest, places, key=len)
    if not text.strip():
        raise EmphoraError(f"{name} is empty.")
    missing = next(column for column in required if column not in closest)
    raise EmphoraError(
        f"{name}, line 1: no header names a {missing!r} column. Head it {' or '.join(columns[missing][:3])}."
    )


def split_table(
    text: str, name: object, is_header: Callable[[Sequence[str]], bool]
) -> tuple[list[str], Iterator[tuple[int, list[str]]]] | None:
    """Return a table's header and its numbered rows with all their cells, or None if no line is a header."""
    lines = text.split("\n")
    headers = [
        (index, separator, header)
        for index, line in enumerate(lines[:HEADER_WITHIN])
        for separator in _SEPARATORS
        if (separator or not re.search("[,;|\t]", line)) and is_header(header := split_line(line, separator))
    ]
    if not headers:
        return None

    def is_doubtful(found: tuple[int, str | None, list[str]]) -> tuple[bool, bool]:
        """A title may hold the words of a header, but the next line is seldom as wide."""
        index, separator, header = found
        following = "".join(lines[index + 1 : index + 2])
        return separator is None, len(split_line(following, separator)) != len(header)

    # A later line is a better header only if it has the same keys, which no row of values has.
    index, separator, header = min(headers, key=lambda each: is_doubtful(each)[0])
    keys = {heading_key(cell) for cell in header if is_header([cell, cell])}
    rivals = [each for each in headers if keys <= set(map(heading_key, each[2]))]
    index, separator, header = min(rivals, key=is_doubtful)
    return header, _records(lines, index, separator, len(header), name)


def _quoted(lines: Sequence[str], separator: str | None) -> tuple[list[str], int] | None:
    """The first record of `lines` and how many of them it takes; None if its quotes are not CSV's."""
    reader = csv.reader(
        (f"{line.strip(' ')}\n" for line in lines),
        delimiter=separator or " ",
        skipinitialspace=True,
        strict=True,
    )
    try:
        return next(reader), reader.line_num
    except csv.Error:
        return None


def split_line(line: str, separator: str | None) -> list[str]:
    record = _quoted([line], separator) if '"' in line else None
    return record[0] if record else line.split(separator)


def _records(
    lines: list[str], index: int, separator: str | None, width: int, name: object
) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the cells of each row under the header, which is `lines[index]`."""
    header_line = lines[index]
    index += 1
    while index < len(lines):
        line = lines[index]
        index += 1
        number, cells = index, line.split(separator)
        if (
            line == header_line
            or (line.startswith(("#", "```")) and len(cells) != width)
            or _RULE.fullmatch(line)
        ):
            continue
        if '"' in line:
            # Unquoted files hold stray quotes, so a cell runs on only over lines that are no rows.
            following = "".join(lines[index : index + 1]).split(separator)
            whole = len(cells) == len(following) == width and not (separator == "," and ", " in line)
            if record := _quoted(lines[index - 1 : index + (0 if whole else _LONGEST_CELL)], separator):
                cells = record[0]
                index += record[1] - 1
        if len(cells) > width and any(cell.strip() for cell in cells[width:]):
            raise EmphoraError(
                f"{name}, line {number}: {len(cells)} cells under {width} headings. "
                "Put quotes around a cell that holds the separator."
            )
        yield number, cells


def _row(line: int, cells: list[str], places: dict[str, int]) -> Row:
    return Row(line, {column: cells[place].strip() for column, place in places.items() if place < len(cells)})


class Thousands:
    """Watches numbers for `1,200` and `1.200`, which are 1.2 only if that mark is the table's decimal one.

    `digits` is how many may stand before a separator of thousands.
    """

    def __init__(self, digits: int = 3) -> None:
        self._grouped = re.compile(rf"[1-9][0-9]{{0,{digits - 1}}}[.,][0-9]{{3}}")
        self._decimal: set[str] = set()
        self._doubtful: dict[str, tuple[int, str]] = {}

    def see(self, cell: str, line: int) -> None:
        if "," not in cell and ("." in self._decimal or "." not in cell):
            return
        mark = max(".,", key=cell.rfind)
        if self._grouped.fullmatch(cell):
            self._doubtful.setdefault(mark, (line, cell))
        elif ":" not in cell:
            self._decimal.add(mark)

    def check(self, name: object, in_milliseconds: bool) -> None:
        """Seconds usually have three decimals, so they are doubted only where the other mark is decimal."""
        for mark, (line, cell) in self._doubtful.items():
            if mark not in self._decimal and (in_milliseconds or self._decimal):
                raise EmphoraError(
                    f"{name}, line {line}: {cell!r} may be {cell.replace(mark, '')} or "
                    f"{float(cell.replace(mark, '.')):g}. Save the numbers without separators of thousands."
                )


def parse_number(cell: str) -> float | None:
    """None for an empty cell or `NA`; ValueError for what is no number. A lone comma is a decimal one."""
    try:
        value = float(cell)
    except ValueError:
        if cell.lower() in _MISSING:
            return None
        cell = re.sub(r"(?<=\d)[\s'](?=\d{3})", "", cell).replace("−", "-")
        grouping = "." if cell.rfind(",") > cell.rfind(".") else ","
        value = float(cell.replace(grouping, "").replace(",", "."))
    if math.isinf(value):
        raise ValueError(cell)
    return None if math.isnan(value) else value
