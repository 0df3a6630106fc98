"""Bytes to clean text, for every reader of users' files."""

import re
import unicodedata
from io import BufferedIOBase
from pathlib import Path
from typing import IO

from charset_normalizer import from_bytes

from corpus.errors import EmphoraError
from corpus.limits import TEXT_FILE, Limit

_UNICODE = ["utf_8", "utf_16", "utf_32"]
_WIDE = ["utf_16", "utf_32", "utf_16_le", "utf_16_be"]
# A few accents cannot tell one Windows code page from another, so the language chooses.
_CODE_PAGES = dict.fromkeys("cs sk pl hu sl hr ro bs sq".split(), "cp1250")
_CODE_PAGES |= dict.fromkeys("ru uk be bg mk sr".split(), "cp1251")
_CODE_PAGES |= {"el": "cp1253", "tr": "cp1254", "he": "cp1255", "ar": "cp1256", "th": "cp874"}
_CODE_PAGES |= {"lt": "cp1257", "lv": "cp1257", "et": "cp1257", "ja": "cp932", "zh": "gb18030", "ko": "cp949"}
_CONTROLS = re.compile(
    "\x1b\\[[0-9;]{0,20}m|[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u2060\ufeff\ud800-\udfff]"
)
_UNUSUAL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u200b\u2028\u2060\ufeff\ud800-\udfff]")
_LINE_ENDS = re.compile("\r{1,2}\n|[\r\x0b\x0c\x85\u2028]")
# Putting a pile of accents in order takes quadratic time.
_PILE = re.compile(r"([^\0-\x7f\w\s]{200})[^\0-\x7f\w\s]+")


def read_bounded(file: IO[bytes] | BufferedIOBase, name: object, limit: Limit) -> bytes:
    """For a stream, whose size is not known until it has been read."""
    pieces, size = [], 0
    while piece := file.read(1 << 20):
        pieces.append(piece)
        limit.check(size := size + len(piece), name)
    return b"".join(pieces)


def read_bytes(path: Path, limit: Limit = TEXT_FILE) -> bytes:
    try:
        limit.check(path.stat().st_size, path)
        with path.open("rb") as file:
            return read_bounded(file, path, limit)
    except OSError as error:
        raise EmphoraError(f"{path} cannot be read: {error.strerror}.") from error


def clean(text: str) -> str:
    """Unix line ends, composed accents, and no control characters (PostgreSQL cannot store a NUL)."""
    if _UNUSUAL.search(text):
        text = _CONTROLS.sub("", _LINE_ENDS.sub("\n", text))
    return text if text.isascii() else unicodedata.normalize("NFC", _PILE.sub(r"\1", text))


def decode(data: bytes, name: object, language: str = "en") -> str:
    """Clean text from Unicode of any kind, or from the Windows code page of `language`."""
    page = _CODE_PAGES.get(language[:2].lower(), "cp1252")
    encodings = _WIDE if _is_padded(data.count(0), len(data)) else [*_UNICODE, page]
    # Guessing from statistics garbles short files, so only ask which of these can decode the bytes.
    candidates = from_bytes(
        data, steps=1, chunk_size=64, threshold=99, cp_isolation=encodings, preemptive_behaviour=False
    )
    found = min(candidates, key=lambda each: (each.encoding == page, " " not in str(each)), default=None)
    text = "" if found is None else str(found)
    if found is None or found.encoding == page:
        _refuse_damaged_utf8(data, name)
    unmarked = found is not None and encodings == _WIDE and not found.bom
    if found is None or _is_padded(text.count("\0"), len(text)) or (unmarked and not _is_spaced(text)):
        raise EmphoraError(f"{name} is not text in a known encoding. Save it as UTF-8 text.")
    return clean(text)


def _is_padded(zeros: int, length: int) -> bool:
    return zeros > length // 20 + 1


def _is_spaced(text: str) -> bool:
    """Nearly any bytes are UTF-16 of some kind, but only text has spaces and lines."""
    return 50 * sum(map(text.count, " \t\n")) > len(text)


def _refuse_damaged_utf8(data: bytes, name: object) -> None:
    """Read in a code page for the sake of one stray byte, every accent and curly quote would be garbled."""
    text = data.decode(errors="replace")
    strays = text.count("\ufffd")
    sound = len(text) - len(text.encode("ascii", "ignore")) - strays
    # A code page's letters make UTF-8 by chance, but most of them do not.
    if 0 < 2 * strays <= sound:
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        raise EmphoraError(f"{name}, line {line}: not UTF-8, as the rest of the file is. Retype that line.")


def read_text(path: Path, language: str = "en", limit: Limit = TEXT_FILE) -> str:
    return decode(read_bytes(path, limit), path, language)
