"""The vowels of a search's hits, with their formants."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpus.db.connection import Connection, reading
from corpus.errors import EmphoraError, UsageError
from corpus.exports.hit_tables import fit_to_plot, group_names, list_hits, read_hit_table, table_rows
from corpus.exports.segments import SegmentTable
from corpus.formats.exports.plots import draw_vowels
from corpus.records.rows import Rows
from corpus.search import Search


class VowelPoint(NamedTuple):
    """A vowel of a hit, with its formants at its midpoint."""

    hit_id: str
    word: str
    start_s: float
    end_s: float
    group: str
    vowel: str
    f1: float
    f2: float


@dataclass(frozen=True)
class Vowels:
    """A row for each vowel of each hit."""

    _table: pa.Table

    @property
    def unmeasured(self) -> int:
        """The number of vowels without formants, as in a passage that was added after those were measured."""
        return int(self._table["formant_ceiling_hz"].null_count)

    def to_arrow(self) -> pa.Table:
        """Return the vowels, with all the columns of their phone and their word."""
        return self._table

    def rows(self) -> Rows:
        """Return the same table as rows, which can be read once."""
        return table_rows(self._table.slice, len(self._table))

    def points(self, by: str | Sequence[str] = ()) -> tuple[list[VowelPoint], str]:
        """Return the vowels that `plot` sums up, and the unit of their formants."""
        table = self._table.filter(fit_to_plot(self._table, self._table["hit_id"]))
        is_one_voice = len(table["speaker"].unique()) == 1
        f1, f2 = ("f1_hz", "f2_hz") if is_one_voice else ("f1_z", "f2_z")
        values = (
            table[name].to_pylist() for name in ("hit_id", "word", "start_s", "end_s", "ipa", "phone", f1, f2)
        )
        groups = group_names(table, [by] if isinstance(by, str) else by)
        points = [
            VowelPoint(hit, word, start_s, end_s, group, ipa or phone, low, high)
            for group, hit, word, start_s, end_s, ipa, phone, low, high in zip(groups, *values, strict=True)
            if low is not None and high is not None
        ]
        if not points:
            raise EmphoraError(
                "there is nothing to plot: no aligned vowel of the hits has formants; "
                "`emphora measure --formants` measures them"
            )
        return points, "Hz" if is_one_voice else "z-score by speaker"

    def plot(self, file: str | Path, by: str | Sequence[str] = ()) -> None:
        """Draw each vowel's mean and spread in F1 and F2 at its midpoint, to a .pdf, .svg or .png file.

        One speaker's vowels are in hertz, and those of several are normalised. `by` names the columns that
        tell the groups apart.
        """
        by = [by] if isinstance(by, str) else by
        tokens: defaultdict[str, defaultdict[str, list[tuple[float, ...]]]] = defaultdict(
            lambda: defaultdict(list)
        )
        points, unit = self.points(by)
        for point in points:
            tokens[point.group][point.vowel].append((point.f1, point.f2))
        groups = {
            f"{group} (n = {sum(map(len, vowels.values())):,})": {
                vowel: np.array(each) for vowel, each in vowels.items()
            }
            for group, vowels in sorted(tokens.items())
        }
        draw_vowels(Path(file).expanduser(), groups, ", ".join(by), unit)


def read_vowels(
    connection: Connection, search: Search, stress: int | None, limit: int | None = None, offset: int = 0
) -> Vowels:
    if stress not in (None, 0, 1, 2):
        raise UsageError("--stress is 0 for unstressed vowels, 1 for primary stress or 2 for secondary")
    hits = list_hits(search, limit, offset)
    with reading(connection, search.run):
        phones = SegmentTable(connection, "phones")
        if "f1_z" not in phones.schema.names:
            raise EmphoraError("the corpus has no formants yet; run `emphora measure --formants`")
        table = read_hit_table(connection, hits, phones.schema, phones.read)
    table = table.filter(table["is_vowel"])
    return Vowels(table if stress is None else table.filter(pc.equal(table["stress"], stress)))
