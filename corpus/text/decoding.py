"""Bytes to clean text, for every reader of users' files."""

import re
import unicodedata
from pathlib import Path

from charset_normalizer import from_bytes

from corpus.errors import EmphoraError

MEGABYTE = 1 << 20
LARGEST_TEXT = 32 * MEGABYTE  # ten times War and Peace

_UNICODE = ["utf_8", "utf_16", "utf_32"]
# A few accents cannot tell one Windows code page from another, so the language chooses.
_CODE_PAGES = dict.fromkeys("cs sk pl hu sl hr ro bs sq".split(), "cp1250")
_CODE_PAGES |= dict.fromkeys("ru uk be bg mk sr".split(), "cp1251")
_CODE_PAGES |= {"el": "cp1253", "tr": "cp1254", "he": "cp1255", "ar": "cp1256", "th": "cp874"}
_CODE_PAGES |= {"lt": "cp1257", "lv": "cp1257", "et": "cp1257", "ja": "cp932", "zh": "gb18030", "ko": "cp949"}
_CONTROLS = re.compile("\x1b\\[[0-9;]{0,20}m|[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\ufeff\ud800-\udfff]")
_UNUSUAL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u200b\u2028\ufeff\ud800-\udfff]")
_LINE_ENDS = re.compile("\r{1,2}\n|[\r\x0b\x0c\x85\u2028]")


def too_large(name: object, limit: int) -> EmphoraError:
    return EmphoraError(f"{name} holds more than {limit // MEGABYTE} MB, the most that is read. Split it up.")


def read_bytes(path: Path, limit: int = LARGEST_TEXT) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise too_large(path, limit)
        return path.read_bytes()
    except OSError as error:
        raise EmphoraError(f"{path} cannot be read: {error.strerror}.") from error


def clean(text: str) -> str:
    """Unix line ends, composed accents, and no control characters (PostgreSQL cannot store a NUL)."""
    if _UNUSUAL.search(text):
        text = _CONTROLS.sub("", _LINE_ENDS.sub("\n", text))
    return unicodedata.normalize("NFC", text)


def decode(data: bytes, name: object, language: str = "en") -> str:
    """Clean text from Unicode of any kind, or from the Windows code page of `language`."""
    page = _CODE_PAGES.get(language[:2].lower(), "cp1252")
    # Guessing from statistics garbles short files, so only ask which of these can decode the bytes.
    candidates = from_bytes(
        data, steps=1, chunk_size=64, threshold=99, cp_isolation=[*_UNICODE, page], preemptive_behaviour=False
    )
    found = min(candidates, key=lambda candidate: candidate.encoding == page, default=None)
    text = "" if found is None else str(found)
    if found is None or text.count("\0") > len(text) // 20 + 1:
        raise EmphoraError(f"{name} is not text in a known encoding. Save it as UTF-8 text.")
    return clean(text)


def read_text(path: Path, language: str = "en", limit: int = LARGEST_TEXT) -> str:
    return decode(read_bytes(path, limit), path, language)
