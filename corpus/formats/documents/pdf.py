"""The text layer of a PDF, without running heads, page numbers, footnotes and their marks."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from corpus.errors import EmphoraError
from corpus.formats.documents.drafts import TextDraft
from corpus.formats.documents.markup import is_raised_mark
from corpus.limits import PDF_FILE, PDF_PAGES, PDF_TEXT
from corpus.text.decoding import clean, read_bytes

# PDFium gives one of these for a hyphen that ends a line, and no line end after it.
_LINE = re.compile(r"[^\r\n\x02\ufffe]+[\x02\ufffe]?")
_SPELLED_OUT = str.maketrans(
    {
        "\x02": "-",
        "\ufffe": "-",
        "ﬀ": "ff",
        "ﬁ": "fi",
        "ﬂ": "fl",
        "ﬃ": "ffi",
        "ﬄ": "ffl",
        "ﬅ": "st",
        "ﬆ": "st",
    }
)
_MARK = re.compile(r"[0-9]+|[*†‡§]+")
_PAGE_NUMBER = re.compile(
    r"(?i)[-–—\[( ]*(?:page |p\. ?)?(?:[0-9]{1,4}|(?-i:[ivxl]{1,7}))"
    r"(?: ?(?:of|/) ?[0-9]+)?[-–—\]) ]*"
)
_NUMBER_AT_END = re.compile(r"^([0-9]{1,4}) | ([0-9]{1,4})$")
_EDGE_LINES = 3  # at the top and at the foot of a page, which may be its furniture
_SMALLER = 0.92  # type of less than this share of another's size is of another kind
_PARAGRAPH_GAP = 1.3  # times the usual distance between lines


class _Line(NamedTuple):
    """`baseline` is the height on the page. `marks` are those of notes, taken out of `text`."""

    text: str
    baseline: float
    size: float
    marks: tuple[str, ...] = ()


def read_pdf(path: Path) -> TextDraft:
    pages = _pages(path)
    lines = [line for page in pages for line in page]
    if not any(character.isalpha() for line in lines for character in line.text):
        raise EmphoraError(
            f"{path} has no text layer: its pages are pictures. Run OCR on it, as with ocrmypdf."
        )
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[round(line.size, 1)] += len(line.text)
    size = sizes.most_common(1)[0][0]
    steps = sorted(
        step for page in pages for a, b in pairwise(page) if (step := a.baseline - b.baseline) > size / 2
    )
    leading = min(steps[len(steps) // 4], 2.5 * size) if steps else size
    pieces = []
    before = None
    for page in _without_furniture(pages, leading):
        for line in _without_footnotes(page, size):
            if before:
                resized = min(line.size, before.size) < _SMALLER * max(line.size, before.size)
                apart = resized or before.baseline - line.baseline > _PARAGRAPH_GAP * leading
                pieces.append("\n\n" if apart and not before.text.endswith("-") else "\n")
            pieces.append(line.text)
            before = line
    return TextDraft("".join(pieces))


def _pages(path: Path) -> list[list[_Line]]:
    import pypdfium2

    pages, characters = [], 0
    try:
        with closing(pypdfium2.PdfDocument(read_bytes(path, PDF_FILE))) as document:
            PDF_PAGES.check(len(document), path)
            for page in document:
                with closing(page), closing(page.get_textpage()) as layer:
                    PDF_TEXT.check(characters := characters + layer.count_chars(), path)
                    pages.append(list(_lines(layer)))
    except pypdfium2.PdfiumError as error:
        if "password" in str(error):
            raise EmphoraError(f"{path} has a password. Use a copy that has none.") from error
        raise EmphoraError(f"{path} is not a readable PDF. Get a new copy.") from error
    return pages


def _lines(layer: Any) -> Iterator[_Line]:
    from pypdfium2.raw import FPDFText_GetUnicode

    # One at a time, since the indexes of a whole range's text need not be those of the characters.
    codes = (FPDFText_GetUnicode(layer.raw, index) for index in range(layer.count_chars()))
    page = "".join(chr(min(code, 0x10FFFF)) for code in codes)

    def box(index: int) -> tuple[float, float]:
        _, foot, _, top = layer.get_charbox(index, loose=True)
        return foot, top - foot

    held: tuple[int, int] | None = None
    for start, end in [*(match.span() for match in _LINE.finditer(page) if match[0].strip()), (0, 0)]:
        # A raised mark may be given a line of its own, or may start another.
        if held and end:
            (foot, height), (next_foot, next_height) = box(held[1] - 1), box(start)
            if abs(foot - next_foot) < 0.6 * max(height, next_height):
                held = held[0], end
                continue
        if held:
            yield _line(page, *held, box)
        held = start, end


def _line(page: str, start: int, end: int, box: Any) -> _Line:
    letters = [index for index in range(start, end) if page[index].isalpha()]
    sample = (
        letters[:: len(letters) // 5 + 1] or [index for index in range(start, end) if page[index].strip()][:5]
    )
    baseline, size = (median(values) for values in zip(*map(box, sample), strict=True))
    pieces, marks, taken = [], [], start
    for match in _MARK.finditer(page, start, end):
        # A mark may follow a year, so only its raised end is taken.
        first = match.end()
        while (
            first > match.start()
            and (own := box(first - 1))[0] > baseline + 0.15 * size
            and own[1] < _SMALLER * size
        ):
            first -= 1
        mark, before = page[first : match.end()], page[max(first - 20, start) : first].rstrip("\r\n")
        if mark and is_raised_mark(mark, before):
            pieces.append(page[taken:first])
            marks.append(mark)
            taken = match.end()
    text = re.sub("[\r\n]+", "", "".join([*pieces, page[taken:end]])).replace("\xad", "-")
    return _Line(clean(text.translate(_SPELLED_OUT)).strip(), baseline, size, tuple(marks))


def _without_furniture(pages: Sequence[list[_Line]], leading: float) -> Iterator[list[_Line]]:
    """Leave out the lines in the margins that are page numbers, or that recur but for their numbers."""
    margins = [_margins(page, leading) for page in pages]
    in_margin: dict[tuple[str, int], set[int]] = defaultdict(set)
    in_body: Counter[str] = Counter()
    numbering: Counter[int] = Counter()
    for number, (page, margin) in enumerate(zip(pages, margins, strict=True)):
        in_body.update(_pattern(line) for line in page if line not in margin)
        numbering.update({printed - number for line in margin for printed in _numbers(line)})
        for line in margin:
            in_margin[_pattern(line), round(line.baseline / leading)].add(number)

    def is_furniture(line: _Line, number: int) -> bool:
        recurs = len(in_margin[_pattern(line), round(line.baseline / leading)])
        # A speaker's label at the top of some pages is also found further down.
        if recurs > 1 and recurs > in_body[_pattern(line)] and (recurs > 2 or len(pages) < 6):
            return True
        counts = any(numbering[printed - number] > 1 for printed in _numbers(line))
        return counts or _PAGE_NUMBER.fullmatch(line.text) is not None

    for number, (page, margin) in enumerate(zip(pages, margins, strict=True)):
        yield [line for line in page if line.text and not (line in margin and is_furniture(line, number))]


def _margins(page: list[_Line], leading: float) -> list[_Line]:
    """Return the top and bottom lines that a gap sets off from the rest."""
    ordered = sorted(page, key=lambda line: line.baseline)
    found = []
    for lines in (ordered, ordered[::-1]):
        gaps = [abs(a.baseline - b.baseline) for a, b in pairwise(lines[: _EDGE_LINES + 1])]
        count = next((count for count, gap in enumerate(gaps, 1) if gap > _PARAGRAPH_GAP * leading), 0)
        found += lines[:count] or [line for line in lines[:1] if line.text.isdigit()]
    return found


def _pattern(line: _Line) -> str:
    return re.sub(r"[0-9]+", "0", line.text).casefold()


def _numbers(line: _Line) -> list[int]:
    return [int(first or last) for first, last in _NUMBER_AT_END.findall(line.text)]


def _without_footnotes(page: list[_Line], size: float) -> list[_Line]:
    """Leave out the small type at the foot of a page, from the first line that opens with a note's mark."""
    marks = {mark for line in page for mark in line.marks}
    start = len(page)
    for index in range(len(page) - 1, 0, -1):
        line = page[index]
        if line.size >= _SMALLER * size:
            break
        if line.marks or ((mark := _MARK.match(line.text)) and mark[0] in marks):
            start = index
    return page[:start]
