"""Read an alignment file of any supported kind."""

import gzip
import io
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from corpus.errors import EmphoraError
from corpus.formats.alignments.ctm import parse_ctm
from corpus.formats.alignments.recognisers import parse_json_words
from corpus.formats.alignments.textgrid import parse_textgrid
from corpus.formats.alignments.tiers import words_of_tiers
from corpus.formats.alignments.word_tables import parse_word_table
from corpus.limits import ALIGNMENT_FILE, Limit
from corpus.records.timed import TimedText
from corpus.text.decoding import decode_as, read_bounded, read_bytes

# Where one recording has several, the first is read.
ALIGNMENT_SUFFIXES = (".textgrid", ".json", ".ctm", ".tsv", ".csv")


def unzipped(path: Path) -> Path:
    """Return the path without its suffix `.gz`, if it has one."""
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def read_alignments(
    path: Path,
    language: str = "en",
    tiers: Sequence[str] = (),
    content: bytes | None = None,
    encoding: str | None = None,
) -> list[TimedText]:
    """The recordings of a file, gzipped or not, or of its `content`. Other suffixes are read as tables."""
    data = read_unzipped(path, ALIGNMENT_FILE) if content is None else content
    if b'"systeminfo"' in data[:30]:  # whisper.cpp writes UTF-8, but may end a token inside a character
        return _parse(data.decode("utf-8-sig", "surrogateescape"), path, tiers)
    text, found = decode_as(data, path, language, encoding)
    return [replace(recording, encoding=found) for recording in _parse(text, path, tiers)]


def _parse(text: str, path: Path, tiers: Sequence[str]) -> list[TimedText]:
    suffix = unzipped(path).suffix.lower()
    if not text or text.isspace():
        raise EmphoraError(f"{path} is empty.")
    if suffix == ".textgrid":
        grid = parse_textgrid(text, path)
        return [words_of_tiers(grid.tiers, tiers, path, end_s=grid.end_s)]
    if suffix == ".json":
        return [parse_json_words(text, path, tiers)]
    recordings = parse_ctm(text, path) if suffix == ".ctm" else parse_word_table(text, path, tiers)
    if not recordings:
        raise EmphoraError(f"{path} holds no words.")
    return recordings


def is_gzipped(data: bytes) -> bool:
    return data.startswith(b"\x1f\x8b")


def read_unzipped(path: Path, limit: Limit) -> bytes:
    data = read_bytes(path, limit)
    try:
        return read_bounded(gzip.open(io.BytesIO(data)), path, limit) if is_gzipped(data) else data
    except (OSError, EOFError, zlib.error) as error:
        raise EmphoraError(f"{path} is a damaged gzip file ({error}). Get a new copy.") from error
