"""Read `book.toml`, which describes the recordings of a folder: their title, reader, language and more."""

import os
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from corpus import limits
from corpus.errors import EmphoraError
from corpus.formats.toml import parse_toml
from corpus.records.passages import Book
from corpus.support.validation import Rule, checked, in_file
from corpus.text.decoding import encoding_name, read_bytes
from corpus.text.languages.codes import language_code

NAME = "book.toml"
_BOOK_KEYS = dict.fromkeys(
    ("title", "reader", "author", "genre", "language", "license", "source", "encoding"), str
)
_SPEAKERS = 'a table: [speakers], then lines such as A = "Ann"'
_KEYS = _BOOK_KEYS | {"speakers": Annotated[dict[str, str], Rule(_SPEAKERS)]}
_SYNONYMS = {"narrator": "reader", "speaker": "reader", "name": "title", "lang": "language", "url": "source"}
_SYNONYMS |= {"charset": "encoding"}


class BookFile(NamedTuple):
    book: Book
    speakers: Mapping[str, str]


def read_book(
    folder: Path, overrides: Mapping[str, str | None] | None = None, top: Path | None = None
) -> BookFile:
    """Return the book that the files in `folder` belong to. An override that is None is ignored.

    A folder without a book.toml takes the nearest one above it, so that a subfolder is in the same book
    whether it is given alone or with the rest. The search ends at `top`, if that is given.
    """
    above = [parent for parent in folder.parents if top is None or parent.is_relative_to(top)]
    path = next(filter(None, map(_book_file_in, (folder, *above))), None)
    settings = _read(path) if path else {}
    speakers = {label: tidy(person) for label, person in settings.pop("speakers", {}).items()}
    options = checked_overrides(overrides or {})
    chosen = {key: tidy(value) for key, value in (settings | options).items() if value.strip()}
    given = {"title": folder_title(folder)} | chosen
    for key in ("title", "reader"):
        limits.NAME.check(len(given.get(key, "")), f"the {key}" if key in options else f"{path}: the {key}")
    from_file = frozenset(settings.keys() - options)
    # An empty option is a choice too: `--reader ""` says that the book has none.
    defaulted = frozenset({"title", "reader", "language"} - chosen.keys() - options.keys())
    return BookFile(Book(**given, file=path, from_file=from_file, defaulted=defaulted), speakers)


def folder_title(folder: Path) -> str:
    """Return the title of a book that nobody gave one."""
    return tidy(folder.name) or "untitled"


def checked_overrides(overrides: Mapping[str, str | None]) -> dict[str, str]:
    """Check the options that override book.toml, and return those that were given."""
    return _with_standard_names(checked(overrides, _BOOK_KEYS, synonyms=_SYNONYMS))


def _with_standard_names(settings: dict[str, Any]) -> dict[str, Any]:
    names = {"language": language_code, "encoding": encoding_name}
    return settings | {
        key: name(given) for key, name in names.items() if (given := settings.get(key, "").strip())
    }


def _book_file_in(folder: Path) -> Path | None:
    return next(filter(os.path.exists, (folder / name for name in (NAME, "Book.toml", "BOOK.TOML"))), None)


def _read(path: Path) -> dict[str, Any]:
    try:
        settings = parse_toml(read_bytes(path, limits.SETTINGS_FILE).decode("utf-8-sig"), path)
    except UnicodeDecodeError as error:
        raise EmphoraError(f"{path}: not UTF-8, as TOML must be; save it as UTF-8") from error
    with in_file(path):
        checked(settings, _KEYS, synonyms=_SYNONYMS)
        _check_speakers(settings.get("speakers", {}))
        return _with_standard_names(settings)


def _check_speakers(speakers: Mapping[str, str]) -> None:
    # In TOML, whatever follows a table's heading belongs to the table.
    if strays := [label for label in speakers if label in _BOOK_KEYS and label not in ("reader", "author")]:
        raise EmphoraError(f"{strays[0]} stands inside the [speakers] table; move it above")
    if unnamed := [label for label, name in speakers.items() if not name.strip()]:
        raise EmphoraError(f"in [speakers], {unnamed[0]} has no name; give one, or remove the line")


def tidy(text: str) -> str:
    """Normalise spaces and Unicode in a name, so that names that look the same identify the same book."""
    return unicodedata.normalize("NFC", " ".join(text.split()))
