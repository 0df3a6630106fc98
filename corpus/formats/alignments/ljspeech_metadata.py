"""LJ Speech's metadata.csv: `id|text|normalised text`, with no header, and as a rule no quoting."""

import re
from pathlib import Path
from typing import NamedTuple

from corpus.errors import EmphoraError
from corpus.limits import CLIP_LIST
from corpus.text.decoding import decode_as, read_bytes

NAME = "metadata.csv"
_QUOTED = re.compile(r'"(?>(?:[^"]|"")*)"')
_NUMBERED = re.compile(r"(.+)[-_]([0-9]{1,9})")


class Clip(NamedTuple):
    """A row of metadata.csv. `before` is the text of the previous clip of its chapter, if that is listed."""

    texts: tuple[str, ...]
    chapter: str | None
    before: str | None
    encoding: str | None = None  # of the list, unless that was Unicode


def _cells(line: str) -> list[str]:
    """Split a row into cells.

    A text may itself be a quotation, so quotes count as CSV's only if the id is quoted or a quote is doubled.
    """
    return [
        cell[1:-1].replace('""', '"')
        if _QUOTED.fullmatch(cell) and (line[0] == '"' or '""' in cell)
        else cell
        for cell in line.split("|")
    ]


def read_clips(path: Path, language: str = "en", encoding: str | None = None) -> dict[str, Clip]:
    """Return the clips by id, or none if the file is not in LJ Speech's format."""
    text, found = decode_as(read_bytes(path, CLIP_LIST), path, language, encoding)
    lines = text.split("\n")
    if 2 * sum("|" in line for line in lines) <= sum(bool(line.strip()) for line in lines):
        return {}
    texts: dict[str, tuple[str, ...]] = {}
    for number, line in enumerate(lines, 1):
        name, *cells = _cells(line)
        if cells:
            name = name.strip().rpartition("/")[2].removesuffix(".wav")
            texts[name] = tuple(dict.fromkeys(filter(None, map(str.strip, cells))))
        elif line.strip():
            raise EmphoraError(f"{path}, line {number}: expected `id|text`, found {line[:40]!r}.")
    clips = {}
    for name, own in texts.items():
        match = _NUMBERED.fullmatch(name)
        previous = match and texts.get(f"{name[: match.start(2)]}{int(match[2]) - 1:0{len(match[2])}}")
        clips[name] = Clip(own, match[1] if match else None, previous[-1] if previous else None, found)
    return clips
