"""Read a table of annotations, and tell its key columns from the columns to attach."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from corpus.errors import EmphoraError
from corpus.formats.alignments.reading import read_unzipped
from corpus.formats.alignments.word_tables import time_headings
from corpus.formats.tables import heading_key, split_table
from corpus.limits import ANNOTATION_CELLS, ANNOTATION_FILE, TABLE_COLUMNS
from corpus.text.decoding import decode

# The headings that each key may have, best first. Where a table has two of them, the second holds values.
_HEADINGS = {
    "book": ["book"],
    "passage": "passage passage_name file file_name recording recording_id audio audio_file clip".split(),
    "speaker": "speaker speaker_id speaker_name reader talker participant participant_id subject".split(),
    "position": "position word_position word_number word_index".split(),
    "sentence_id": ["sentence_id"],
    "sentence": ["sentence", "sentence_number"],
    "start": time_headings("start", "begin", "onset", "tmin", "xmin"),
    "end": time_headings("end", "offset", "tmax", "xmax"),
    "time": time_headings("time"),
    "word": ["word", "lowercase"],
}
_KEYS = {key: [heading_key(each) for each in headings] for key, headings in _HEADINGS.items()}
_LEADING = {each for key in ("passage", "speaker", "word", "sentence_id") for each in _KEYS[key]}
NO_KEY = "no header names a key column. Head one passage, speaker or word, beside the columns to attach."


@dataclass(frozen=True)
class Sheet:
    """A table whose rows, each with its line number, are as long as `headings`.

    `keys` gives the place of each column that may be a key. `name` is for messages.
    """

    name: str
    headings: list[str]
    keys: dict[str, int]
    rows: list[tuple[int, list[str]]]


def read_delimited(path: Path) -> Sheet:
    """Read a CSV or TSV file, whichever separator it has."""
    text = decode(read_unzipped(path, ANNOTATION_FILE), path)
    if not text.strip():
        raise EmphoraError(f"{path} is empty.")
    if (table := split_table(text, path, is_header)) is None:
        raise EmphoraError(f"{path}: {NO_KEY}")
    return make_sheet(str(path), *table)


def is_header(cells: Sequence[str]) -> bool:
    """Tell whether these cells name a key column and at least one other."""
    keys = [heading_key(cell) for cell in cells if cell.strip()]
    return len(keys) > 1 and not _LEADING.isdisjoint(keys)


def make_sheet(name: str, header: Sequence[str], rows: Iterable[tuple[int, list[str]]]) -> Sheet:
    headings = [" ".join(cell.split()) for cell in header]
    TABLE_COLUMNS.check(width := len(headings), name)
    if twice := [heading for heading, count in Counter(filter(None, headings)).items() if count > 1]:
        raise EmphoraError(f"{name}: two columns are headed {twice[0][:60]!r}; rename one.")
    found = [heading_key(heading) for heading in headings]
    keys = {}
    for key, options in _KEYS.items():
        best = next((option for option in options if option in found), None)
        # `word (IPA)` beside `word` holds values.
        places = [place for place, each in enumerate(found) if each == best]
        places = [place for place in places if not re.search(r"[([]", headings[place])] or places
        if len(places) > 1:
            raise EmphoraError(f"{name}: two columns could be the {key}; rename {headings[places[1]]!r}.")
        if places:
            keys[key] = places[0]
    kept = []
    for line, cells in rows:
        cells = [cell.strip() for cell in cells[:width]] + [""] * (width - len(cells))
        if any(cells) and cells != headings:
            kept.append((line, cells))
            ANNOTATION_CELLS.check(len(kept) * width, name)
    return Sheet(name, headings, keys, kept)
