"""Bytes to clean text, for every reader of users' files."""

import codecs
import re
import unicodedata
from contextlib import suppress
from functools import cache
from io import BufferedIOBase
from pathlib import Path
from typing import IO, NamedTuple

from corpus.errors import EmphoraError, UsageError
from corpus.limits import TEXT_FILE, Limit

_UNICODE = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be".split()
# What people save or rename as a text file by mistake, by its first bytes.
_NOT_TEXT = {
    b"{\\rtf": "rich text (RTF)",
    b"%PDF-": "a PDF",
    b"%!PS": "PostScript",
    b"PK\x03\x04": "a zipped document (such as .docx, .odt, .xlsx or .epub)",
    b"\xd0\xcf\x11\xe0": "a Word or Excel document",
    b"MIME-Version:": "an e-mail or a saved web page (MHTML)",
}
# Bytes that are valid as UTF-8 are that, unless they have controls or the escapes of HZ.
_NEEDS_DETECTING = re.compile(rb"[\0-\x08\x0e-\x1f]|~\{")
_CONTROLS = re.compile(
    "\x1b\\[[0-9;]{0,20}m|[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u2060\ufeff\ud800-\udfff]"
)
_UNUSUAL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u200b\u2028\u2060\ufeff\ud800-\udfff]")
_LINE_ENDS = re.compile("\r{1,2}\n|[\r\x0b\x0c\x85\u2028]")
_SOFT_BREAK = re.compile(r"\xad(?<=[^\W\d_].)[ \t]{0,9}\n?[ \t]{0,40}(?=[^\W\d_])")  # inside a word
# Putting a pile of accents in order takes quadratic time.
_PILE = re.compile(r"([^\0-\x7f\w\s]{200})[^\0-\x7f\w\s]+")
ANY_LANGUAGE = "mul"  # for markup, which may declare any encoding


class Decoded(NamedTuple):
    """Clean text. `encoding` names what it was read as, unless that was a form of Unicode."""

    text: str
    encoding: str | None


def read_bounded(file: IO[bytes] | BufferedIOBase, name: object, limit: Limit) -> bytes:
    """Read a stream of unknown size to its end, and raise as soon as it passes `limit`."""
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
    """Normalise line ends and accents, and drop control characters: PostgreSQL cannot store a NUL."""
    if _UNUSUAL.search(text):
        text = _CONTROLS.sub("", _SOFT_BREAK.sub("", _LINE_ENDS.sub("\n", text)))
    return text if text.isascii() else unicodedata.normalize("NFC", _PILE.sub(r"\1", text))


def decode(data: bytes, name: object, language: str = "en") -> str:
    return decode_as(data, name, language).text


def read_text(path: Path, language: str = "en", limit: Limit = TEXT_FILE) -> str:
    return decode(read_bytes(path, limit), path, language)


def decode_as(data: bytes, name: object, language: str = "en", encoding: str | None = None) -> Decoded:
    """Read bytes as Unicode if they are that, else as `encoding`, else in an encoding of `language`."""
    _refuse_documents(data, name)
    # Loading the detector takes longer than aligning a sentence.
    if not _NEEDS_DETECTING.search(data):
        with suppress(UnicodeDecodeError):
            return Decoded(clean(data.decode("utf-8")), None)
    import chardet

    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=[*_UNICODE, *([encoding] if encoding else _encodings_of(language))],
        no_match_encoding=encoding,
        prefer_superset=True,
        compat_names=False,
    )
    # A terminal's colour codes make chardet call plain text binary.
    plain = "ascii" if data.isascii() and b"\0" not in data else None
    if not (codec := found["encoding"] or plain or encoding):
        raise EmphoraError(f"{name} is not text in a known encoding. Save it as UTF-8 text.")
    is_unicode = codec in _UNICODE
    if not is_unicode and not encoding:
        _refuse_damaged_utf8(data, name)
    try:
        text = data.decode(codec)
    except UnicodeDecodeError:
        raise _stray_byte(name, data.decode(codec, "replace"), codec) from None
    return Decoded(clean(text), None if is_unicode or text.isascii() else codec)


def encoding_name(given: str) -> str:
    """Return the one name of an encoding that has several spellings, or raise a UsageError."""
    from chardet.registry import lookup_encoding

    if not (name := lookup_encoding(given.strip())):
        raise UsageError(
            f"unknown encoding {given[:40]!r}; give a name such as utf-8, cp1252, mac-roman or iso-8859-2"
        )
    # What people call Latin-1 is, as in a browser, its Windows superset with curly quotes and dashes.
    return "cp1252" if name == "iso8859-1" else name


def encoding_notes(*encodings: str | None) -> list[str]:
    """Return a note for the report about each encoding other than Unicode that was read."""
    return [
        f"text was read as {encoding}; if its accents or quotes look wrong, set `encoding` in book.toml"
        for encoding in dict.fromkeys(filter(None, encodings))
    ]


@cache
def _encodings_of(language: str) -> list[str]:
    """Return the encodings used for a language. A few accents alone cannot tell code pages apart."""
    from chardet import EncodingEra
    from chardet.registry import REGISTRY

    eras = EncodingEra.MODERN_WEB | EncodingEra.LEGACY_ISO | EncodingEra.LEGACY_MAC
    in_use = [each for each in REGISTRY.values() if each.era in eras]
    code = re.split("[-_]", language)[0].lower()
    return [each.name for each in [each for each in in_use if code in each.languages] or in_use]


def _refuse_documents(data: bytes, name: object) -> None:
    start = data[:100].removeprefix(codecs.BOM_UTF8).lstrip()
    for signature, kind in _NOT_TEXT.items():
        if start.startswith(signature):
            raise EmphoraError(f"{name} is {kind}, not plain text. Open it, and save it as plain UTF-8 text.")


def _refuse_damaged_utf8(data: bytes, name: object) -> None:
    """Raise if the text is UTF-8 but for a stray byte.

    Reading it in a code page instead would garble every accent and curly quote.
    """
    text = data.decode(errors="replace")
    strays = text.count("\ufffd")
    sound = len(text) - len(text.encode("ascii", "ignore")) - strays
    # A code page's letters make UTF-8 by chance, but most of them do not.
    if 0 < 2 * strays <= sound:
        raise _stray_byte(name, text, "utf-8")


def _stray_byte(name: object, text: str, codec: str) -> EmphoraError:
    """Name the line of the first replacement character in `text`."""
    line = text.count("\n", 0, text.index("\ufffd")) + 1
    return EmphoraError(
        f"{name}, line {line}: not {codec.upper()}. Retype that line, or save the file as UTF-8."
    )
