"""The pitch and energy of a search's hits, at normalised points in time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from corpus import limits
from corpus.db.connection import Connection, reading
from corpus.db.word_table import nullable, read_shown_blocks, read_word_table, view_schema
from corpus.errors import EmphoraError, UsageError
from corpus.exports.hit_tables import (
    fit_to_plot,
    free_name,
    group_names,
    list_hits,
    read_hit_table,
    table_rows,
)
from corpus.formats.exports.plots import Band, draw_contours
from corpus.prosody.sampling import mean_contour, sample_contour
from corpus.prosody.words import SpeakerTracks
from corpus.records.report import Progress
from corpus.records.rows import Rows
from corpus.runs.tracks import measured_tracks
from corpus.search import Search

_DECIMALS = 4
_NAMED = ("point", "normalised_time", "time_s", "pitch_hz", "pitch_st", "voiced", "energy_db")
_PANELS = {"pitch_st": "Pitch (semitones above baseline)", "energy_db": "Energy (dB above mean)"}


class _HitWord(NamedTuple):
    row: int
    passage_id: int
    hit_id: str
    speaker_label: str | None
    start_s: float
    end_s: float


class HitContour(NamedTuple):
    """One hit's pitch in semitones above its speaker's baseline: NaN if nothing in it is voiced."""

    hit_id: str
    group: str
    times: list[float]
    pitch_st: list[float]


@dataclass(frozen=True)
class Contours:
    """A row for each point of each hit. `without_audio` counts the hits that were left out for want of it."""

    _words: pa.Table
    _points: pa.Table
    _word_rows: pa.Array  # for each point, the word in which it falls
    _per_word: bool
    without_audio: int

    def to_arrow(self) -> pa.Table:
        """Return the points, each with all the columns of the word in which it falls."""
        return self._joined(0, len(self._points))

    def rows(self) -> Rows:
        """Return the same table as rows, which can be read once."""
        return table_rows(self._joined, len(self._points))

    def means(self, by: str | Sequence[str] = ()) -> Rows:
        """Return what `plot` draws: each group's mean at each point, and its 95% interval's half-width."""
        times, panels, sizes, _ = self._summary([by] if isinstance(by, str) else by)
        columns = (
            "group",
            "hits",
            "normalised_time",
            "pitch_st",
            "pitch_margin",
            "energy_db",
            "energy_margin",
        )
        rows = [
            (group, size, *(None if np.isnan(each) else round(each, _DECIMALS) for each in values))
            for group, size in sizes.items()
            for values in np.array(
                [times, *(each for name in _PANELS for each in panels[name][group])]
            ).T.tolist()
        ]
        return Rows(columns, rows)

    def lines(self, by: str | Sequence[str] = ()) -> list[HitContour]:
        """Return the hits that `means` averages, each with its group and its pitch at normalised times."""
        firsts, words, groups, kept = self._hits([by] if isinstance(by, str) else by)
        times, pitch = (
            np.split(self._points[n].to_numpy(), firsts[1:]) for n in ("normalised_time", "pitch_st")
        )
        hits = zip(words["hit_id"].to_pylist(), groups.tolist(), times, pitch, kept, strict=False)
        return [HitContour(hit, group, x.tolist(), y.tolist()) for hit, group, x, y, fit in hits if fit]

    def plot(self, file: str | Path, by: str | Sequence[str] = ()) -> None:
        """Draw the mean pitch and energy, with 95% intervals, to a .pdf, .svg or .png file.

        `by` names the columns that tell the groups apart. A hit belongs to the group of its first word.
        """
        by = [by] if isinstance(by, str) else by
        times, panels, sizes, speakers = self._summary(by)
        bands = {
            title: {f"{group} (n = {sizes[group]:,})": band for group, band in panels[name].items()}
            for name, title in _PANELS.items()
        }
        over = f"the means of {speakers:,} speakers" if speakers > 1 else "one speaker's hits"
        words = [f"Word {number + 1}" for number in range(int(times[-1]) + 1)] if self._per_word else []
        note = f"Means and 95% intervals, over {over}"
        draw_contours(Path(file).expanduser(), times, bands, ", ".join(by), note, words)

    def _joined(self, start: int, size: int) -> pa.Table:
        table = self._words.take(self._word_rows.slice(start, size))
        for place, name in enumerate(_NAMED, 2):
            table = free_name(name, table).add_column(place, name, self._points[name].slice(start, size))
        return table

    def _hits(self, by: Sequence[str]) -> tuple[Any, pa.Table, Any, Any]:
        """Return each hit's first point, its first word, its group, and whether it is fit to plot."""
        firsts = np.flatnonzero(self._points["point"].to_numpy() == 1)
        words = self._words.take(self._word_rows.take(firsts))
        return firsts, words, np.array(group_names(words, by)), fit_to_plot(self._words, words["hit_id"])

    def _summary(self, by: Sequence[str]) -> tuple[Any, dict[str, dict[str, Band]], dict[str, int], int]:
        """Return the times, the bands by quantity and group, the groups' sizes, and a count of speakers."""
        firsts, first_words, groups, kept = self._hits(by)
        if not kept.any():
            raise EmphoraError("there is nothing to plot: the pattern has no hit whose words are all aligned")
        times, places = np.unique(self._points["normalised_time"].to_numpy(), return_inverse=True)
        hits = np.repeat(np.arange(len(firsts)), np.diff([*firsts, len(places)]))
        speakers = np.array(first_words["speaker"].to_pylist())
        sizes, count = dict(sorted(Counter(groups[kept].tolist()).items())), len(set(speakers[kept]))
        limits.PLOTTED_GROUPS.check(len(sizes), "--by")
        panels: dict[str, dict[str, Band]] = {}
        for name in _PANELS:
            contours = np.full((len(firsts), len(times)), np.nan)
            contours[hits, places] = self._points[name].to_numpy()
            members = {group: kept & (groups == group) for group in sizes}
            panels[name] = {
                group: Band(
                    *mean_contour(contours[own], speakers[own] if count > 1 and "speaker" not in by else None)
                )
                for group, own in members.items()
            }
        return times, panels, sizes, 1 if "speaker" in by else count


def read_contours(
    connection: Connection,
    search: Search,
    points: int,
    per_word: bool,
    jobs: int | None = None,
    progress: Progress | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> Contours:
    """Sample each hit, or with `per_word` each of its words, at the middles of so many equal parts."""
    if points < 1:
        raise UsageError("--points must be at least 1")
    limits.CONTOUR_POINTS.check(points, "--points", UsageError)
    hits = list_hits(search, limit, offset)
    heard = [hit for hit in hits if hit.audio]
    if hits and not heard:
        raise EmphoraError("none of the hits is in a passage with audio, so they have no contours")
    sampled = {}
    with reading(connection, search.run):
        schema = view_schema(connection, "words")
        words = read_hit_table(connection, heard, schema, partial(read_word_table, connection, schema=schema))
        rows = map(_HitWord, range(len(words)), *(words[name].to_pylist() for name in _HitWord._fields[1:]))
        passages = {passage: list(own) for passage, own in groupby(rows, lambda word: word.passage_id)}
        passage_of = {
            block.alignment: block.passage_id for block in read_shown_blocks(connection, list(passages))
        }
        with closing(measured_tracks(connection, list(passage_of), jobs)) as tracked:
            for done, (alignment, tracks) in enumerate(tracked, 1):
                if isinstance(tracks, EmphoraError):
                    raise tracks
                passage = passage_of[alignment]
                sampled[passage] = list(_sample(passages[passage], tracks, points, per_word))
                if progress:
                    progress(done, len(passages))
    parts = [part for passage in passages for part in sampled[passage]]
    owners, *values = (
        (np.concatenate(each) for each in zip(*parts, strict=True)) if parts else np.zeros((8, 0))
    )
    table = pa.table(
        {
            name: nullable(each.round(_DECIMALS)) if each.dtype.kind == "f" else each
            for name, each in zip(_NAMED, values, strict=True)
        }
    )
    return Contours(words, table, pa.array(owners.astype(np.int64)), per_word, len(hits) - len(heard))


def _sample(
    words: Sequence[_HitWord], tracks: dict[str, SpeakerTracks], points: int, per_word: bool
) -> Iterator[tuple[Any, ...]]:
    """Yield, for each hit in a passage, its points' words and then their columns of `_NAMED`."""
    shares = (np.arange(points) + 0.5) / points
    for _, group in groupby(words, lambda word: word.hit_id):
        rows, _, _, speakers, starts, ends = zip(*group, strict=True)
        spans = np.array([starts, ends] if per_word else [starts[:1], ends[-1:]]).T
        times = (spans[:, :1] + shares * np.diff(spans)).ravel()
        # A pause belongs to the word before it.
        owners = np.arange(len(times)) // points if per_word else np.searchsorted(starts, times, "right") - 1
        voice = tracks[speakers[0] or ""]
        hertz, voiced, energy = sample_contour(voice.f0_hz, voice.rms_db, starts[0], ends[-1], times)
        yield (
            np.array(rows)[owners],
            np.arange(len(times)) + 1,
            (np.arange(len(times)) + 0.5) / points,
            times,
            hertz,
            12 * np.log2(hertz / voice.baseline_hz),
            voiced,
            energy - voice.mean_db,
        )
