"""Word documents (.docx): their paragraphs and tables, without headers, footers, notes and comments."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corpus.errors import EmphoraError
from corpus.formats.archives import reading_archive
from corpus.formats.documents.drafts import TextDraft
from corpus.formats.documents.markup import is_raised_mark
from corpus.limits import WORD_FILE, WORD_TEXT
from corpus.text.decoding import clean, read_bytes
from corpus.text.tokens import Stretch

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
# Tracked deletions, text boxes and the readings printed above characters.
_UNSEEN = tuple(_W + tag for tag in ("del", "moveFrom", "txbxContent", "rt"))


def read_word(path: Path) -> TextDraft:
    """Italics are print emphasis. A table's row is a line, with tabs between its cells."""
    import docx

    data = read_bytes(path, WORD_FILE)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise EmphoraError(f"{path} has a password or is in Word's old format. Save it as a plain .docx.")
    try:
        with reading_archive(path, "Word document"):
            parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
            WORD_FILE.check(sum(part.file_size for part in parts), path)
            WORD_TEXT.check(sum(part.file_size for part in parts if part.filename.endswith(".xml")), path)
            body = docx.Document(io.BytesIO(data)).element.body
            runs = list(_runs(body))
    except (LookupError, SyntaxError, AttributeError, TypeError) as error:
        # python-docx has no exception of its own for parts that are missing or malformed.
        raise EmphoraError(f"{path} is not a readable Word document ({error}). Save it again.") from error
    pieces: list[str] = []
    emphasis: list[Stretch] = []
    length = 0
    for text, italic, raised in runs:
        if raised and is_raised_mark(text.strip(), "".join(pieces[-3:])[-20:]):
            text = " " * (text != text.strip())
        if italic:
            emphasis.append((length, length + len(text)))
        pieces.append(text)
        length += len(text)
    return TextDraft("".join(pieces), emphasis)


def _runs(body: Any) -> Iterator[tuple[str, bool, bool]]:
    """Yield each stretch of text, whether it is italic, and whether it is raised."""
    cell = None
    for number, paragraph in enumerate(body.iter(f"{_W}p")):
        if _is_unseen(paragraph):
            continue
        before, cell = cell, next(paragraph.iterancestors(f"{_W}tc"), None)
        if cell is not None and before is not None:
            yield (
                " " if cell is before else "\t" if cell.getparent() is before.getparent() else "\n\n",
                False,
                False,
            )
        elif number:
            yield "\n\n", False, False
        for run in paragraph.iter(f"{_W}r"):
            style = run.rPr
            if _is_unseen(run) or (style is not None and _is_taken_out(style)):
                continue
            italic = style is not None and (style.style == "Emphasis" if style.i is None else style.i.val)
            yield clean(run.text), italic, style is not None and bool(style.superscript)


def _is_taken_out(style: Any) -> bool:
    """Tell whether text is hidden or struck through."""
    return any(each is not None and each.val for each in (style.vanish, style.strike, style.dstrike))


def _is_unseen(element: Any) -> bool:
    return next(element.iterancestors(*_UNSEEN), None) is not None
