"""EPUB books: their pages in reading order."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

from corpus.errors import EmphoraError
from corpus.text.decoding import LARGEST_TEXT, MEGABYTE, decode, too_large

# Of markup once unpacked. Pictures and audio are never unpacked, and do not count.
LARGEST_EXPANSION = 2 * LARGEST_TEXT
_LARGEST_INDEX = 8 * MEGABYTE


def read_pages(path: Path) -> Iterator[str]:
    """The markup of each page of the spine."""
    try:
        with zipfile.ZipFile(path) as book:
            names = _spine(book, path)
            if _encrypted(book, path).intersection(names):
                raise EmphoraError(f"{path} is locked with DRM. Use a copy that is not.")
            if sum(book.getinfo(name).file_size for name in names) > LARGEST_EXPANSION:
                raise too_large(path, LARGEST_EXPANSION)
            for name in names:
                yield decode(_unpack(book, name), f"{path}: {name}")
    except KeyError as error:
        raise EmphoraError(f"{path} is a broken EPUB: {error.args[0]}. Get a new copy.") from error
    except (zipfile.BadZipFile, zlib.error, ElementTree.ParseError, OSError, EOFError, RuntimeError) as error:
        raise EmphoraError(f"{path} is not a readable EPUB: {error}. Get a new copy.") from error


def _unpack(book: zipfile.ZipFile, name: str) -> bytes:
    # A sized read never inflates more than the archive declares.
    with book.open(name) as member:
        return member.read(book.getinfo(name).file_size)


def _index(book: zipfile.ZipFile, name: str, path: Path) -> ElementTree.Element:
    if book.getinfo(name).file_size > _LARGEST_INDEX:
        raise too_large(f"{path}: {name}", _LARGEST_INDEX)
    return ElementTree.parse(io.BytesIO(_unpack(book, name))).getroot()


def _spine(book: zipfile.ZipFile, path: Path) -> list[str]:
    root = _index(book, "META-INF/container.xml", path).find(".//{*}rootfile")
    package_name = "" if root is None else root.get("full-path", "")
    package = _index(book, package_name, path)
    items = {item.get("id"): item for item in package.iterfind(".//{*}item")}
    names = []
    for reference in package.iterfind(".//{*}itemref"):
        item = items.get(reference.get("idref"))
        if item is None:
            raise KeyError(f"its spine names {reference.get('idref')!r}, which its manifest lacks")
        if "html" in item.get("media-type", "html") and "nav" not in item.get("properties", "").split():
            href = unquote(item.get("href", "").partition("#")[0])
            names.append(posixpath.normpath(posixpath.join(posixpath.dirname(package_name), href)))
    return list(dict.fromkeys(names))


def _encrypted(book: zipfile.ZipFile, path: Path) -> set[str]:
    if "META-INF/encryption.xml" not in book.namelist():
        return set()
    listed = _index(book, "META-INF/encryption.xml", path).iterfind(".//{*}CipherReference")
    return {unquote(reference.get("URI", "")) for reference in listed}
