"""`book.toml`: what a folder of recordings says about itself."""

import os
import unicodedata
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from corpus import limits
from corpus.errors import EmphoraError, UsageError
from corpus.formats.toml import parse_toml
from corpus.records.passages import Book
from corpus.text.decoding import encoding_name, read_bytes
from corpus.text.languages.codes import language_code

NAME = "book.toml"
_BOOK_KEYS = ["title", "reader", "author", "genre", "language", "license", "source", "encoding"]
_KEYS = [*_BOOK_KEYS, "speakers"]
_SYNONYMS = {"narrator": "reader", "speaker": "reader", "name": "title", "lang": "language", "url": "source"}
_SYNONYMS |= {"charset": "encoding"}


class BookFile(NamedTuple):
    book: Book
    speakers: Mapping[str, str]


def read_book(
    folder: Path, overrides: Mapping[str, str | None] | None = None, top: Path | None = None
) -> BookFile:
    """The book that the files in `folder` belong to. Overrides that are None do not count.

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
    for key in overrides:
        if key not in _BOOK_KEYS:
            raise UsageError(_unknown(key))
    return _with_standard_names({key: value for key, value in overrides.items() if value is not None})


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
    for key, value in settings.items():
        if key not in _KEYS:
            raise EmphoraError(f"{path}: {_unknown(key)}")
        if key == "speakers":
            _check_speakers(path, value)
        elif not isinstance(value, str):
            raise EmphoraError(f'{path}: {key} must be one text in quotes: {key} = "..."')
    try:
        return _with_standard_names(settings)
    except UsageError as error:
        raise EmphoraError(f"{path}: {error}") from None


def _check_speakers(path: Path, speakers: Any) -> None:
    if not isinstance(speakers, dict) or not all(
        isinstance(name, str) and name.strip() for name in speakers.values()
    ):
        raise EmphoraError(f'{path}: speakers must be a table: [speakers], then lines such as A = "Ann"')
    # In TOML, whatever follows a table's heading belongs to the table.
    if strays := [label for label in speakers if label in _BOOK_KEYS and label not in ("reader", "author")]:
        raise EmphoraError(f"{path}: {strays[0]} stands inside the [speakers] table; move it above")


def _unknown(key: str) -> str:
    guess = _SYNONYMS.get(key) or next(iter(get_close_matches(key, _KEYS, 1)), None)
    remedy = f"did you mean {guess!r}?" if guess else f"the keys are {', '.join(_KEYS)}"
    return f"unknown key {key!r}; {remedy}"


def tidy(text: str) -> str:
    """One spelling for names that look the same, since a book is known by its title and reader."""
    return unicodedata.normalize("NFC", " ".join(text.split()))
