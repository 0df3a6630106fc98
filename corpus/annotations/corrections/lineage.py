"""Tell whether a TextGrid is a later version of one that was imported, or somebody else's work.

It matters for what the file lacks: a later version has set those edits back, and a colleague's file never
had them. Where the two cannot be told apart, the file counts as a colleague's, so that no work is lost.
"""

from collections.abc import Collection, Sequence
from pathlib import Path

from corpus.db.grid_imports import Change, GridImport

# A file that adds edits and lacks others is a later version if it keeps this many for each that it lacks.
_KEPT_PER_DROPPED = 3


def earlier_version(
    grid: GridImport, imports: Sequence[GridImport], untouched: bool, given: Collection[Path]
) -> GridImport | None:
    """Find the import that `grid` continues, among those of the same export.

    `untouched` says that the file was never saved since its export. The files `given` to the same command
    are all meant as they stand, so none of them is set back by another.
    """
    own = [each for each in reversed(imports) if each.author == grid.author]
    for each in own:
        if grid.folder is not None and (each.folder, each.name) == (grid.folder, grid.name):
            return each
    moved = [each for each in latest_versions(own[::-1]) if _has_moved(each, grid, untouched, given)]
    if moved:
        return min(moved, key=lambda each: _distance(each, grid))
    # One name in two folders is how two people's files are kept apart.
    own = [
        each for each in own if each.edits and not (each.name == grid.name and each.folder and grid.folder)
    ]
    for each in own:
        if each.edits == grid.edits:
            return each
    related = [
        each
        for each in latest_versions(own[::-1])
        if each.edits <= grid.edits
        or (
            _is_revision(grid.edits, each.edits)
            and not (untouched and each.name != grid.name)
            and not (each.folder and Path(each.folder, each.name) in given)
        )
    ]
    return min(related, key=lambda each: len(each.edits ^ grid.edits), default=None)


def latest_versions(imports: Sequence[GridImport]) -> list[GridImport]:
    """Return the last import of each lineage."""
    return list({each.lineage: each for each in imports}.values())


def _has_moved(earlier: GridImport, grid: GridImport, untouched: bool, given: Collection[Path]) -> bool:
    """Tell whether `grid` is the file of an earlier import, which is no longer where it was."""
    if not (earlier.folder and grid.folder and earlier.name == grid.name):
        return False
    path = Path(earlier.folder, earlier.name)
    try:
        if path in given or path.exists():
            return False
    except OSError:  # as in a colleague's folder, which may well still hold it
        return False
    # A fresh export or a colleague's work would keep none of the edits, and must not undo them all.
    was_set_back = not (untouched or grid.edits)
    return was_set_back or len(earlier.edits) <= 1 or not earlier.edits.isdisjoint(grid.edits)


def _distance(earlier: GridImport, grid: GridImport) -> tuple[bool, int]:
    """Rank files that have moved together: first by their own folder's name, and then by their edits."""
    return Path(earlier.folder or "").name != Path(grid.folder or "").name, len(earlier.edits ^ grid.edits)


def _is_revision(later: frozenset[Change], earlier: frozenset[Change]) -> bool:
    kept, dropped = len(later & earlier), len(earlier - later)
    return dropped <= max(kept, 1) if later <= earlier else dropped * _KEPT_PER_DROPPED <= kept
