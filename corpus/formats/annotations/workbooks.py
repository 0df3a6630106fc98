"""Read the sheets of an Excel workbook."""

import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any

from corpus.errors import EmphoraError
from corpus.formats.annotations.sheets import NO_KEY, Sheet, is_header, make_sheet
from corpus.formats.archives import reading_archive
from corpus.formats.tables import HEADER_WITHIN
from corpus.limits import ANNOTATION_CELLS, ANNOTATION_FILE, WORKBOOK
from corpus.text.decoding import clean


def read_workbook(path: Path) -> tuple[list[Sheet], list[str]]:
    """Return the visible sheets that have a key column, and the titles of the other sheets."""
    from openpyxl import load_workbook

    sheets, others = [], []
    try:
        ANNOTATION_FILE.check(path.stat().st_size, path)
        with reading_archive(path, "XLSX workbook"), path.open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they are about styles and extensions, which hold no values
            WORKBOOK.check(sum(each.file_size for each in zipfile.ZipFile(file).infolist()), path)
            pages = load_workbook(file, read_only=True, data_only=True, keep_links=False).worksheets
            for page in pages:
                name = f"{path}, sheet {page.title}" if len(pages) > 1 else str(path)
                rows = _rows(page, name) if page.sheet_state == "visible" else iter(())
                if header := next((row for _, row in islice(rows, HEADER_WITHIN) if is_header(row)), None):
                    sheets.append(make_sheet(name, header, rows))
                else:
                    others.append(page.title)
    except (OSError, LookupError, SyntaxError, TypeError, AttributeError) as error:
        # openpyxl has no exception of its own for a workbook whose parts are missing or malformed.
        raise EmphoraError(f"{path} is not a readable XLSX workbook ({error}). Save it again.") from error
    if not sheets:
        raise EmphoraError(f"{path}: {NO_KEY}")
    return sheets, others


def _rows(page: Any, name: str) -> Iterator[tuple[int, list[str]]]:
    page.reset_dimensions()  # some programs record a wrong size, which would cut the table short
    cells = 0
    for line, row in enumerate(page.iter_rows(), 1):
        ANNOTATION_CELLS.check(cells := cells + len(row) + 1, name)
        texts = ["" if cell.data_type == "e" else _text(cell.value) for cell in row]
        while texts and not texts[-1]:
            texts.pop()
        yield line, texts


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"  # as many digits as a spreadsheet shows
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return "" if value is None else clean(str(value))
