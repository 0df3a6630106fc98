"""Tell which wording of a mended passage a table's positions count."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from corpus.annotations.attached.claims import NoMatchError
from corpus.annotations.attached.naming import identifier
from corpus.annotations.attached.words import PassageWords
from corpus.db.annotations import PastValue
from corpus.formats.annotations.values import plain_value


class PositionRow(NamedTuple):
    """`word` is empty if the row names none. `cells` has the filled cells, by heading."""

    position: int
    word: str
    cells: dict[str, str]


def counted_wording(
    words: PassageWords, rows: Sequence[PositionRow], history: Sequence[PastValue], source: str
) -> int:
    """Return the id of the wording that the rows count, given their author's past values in the passage.

    The rows' words decide. Without them, the positions count the wording to which the author attached this
    file or these columns before. Raises NoMatchError if the file may have been renumbered since.
    """
    current = words.wording_id
    if all(each.wording_id == current for each in history):
        return current
    # A heading may have got a prefix when it became a column's name.
    headings = {
        prefix + identifier(heading): heading
        for heading in {heading for row in rows for heading in row.cells}
        for prefix in ("my_", "word_", "")
    }
    of_file = [each for each in history if each.source == source]
    past = of_file or [each for each in history if each.name in headings and each.replaced_by is None]
    past = [each for each in past if each.replaced_by is None] or past
    used = {each.wording_id for each in past}

    def now(position: int, wording_id: int) -> int | None:
        with suppress(NoMatchError):
            return words.word(position, "", wording_id).position
        return None

    def fitting_words(wording_id: int) -> int:
        return sum(words.has(row.position, row.word, wording_id) for row in rows if row.word)

    def is_shifted(wording_id: int) -> bool:
        counted = (row.position for row in rows if words.has(row.position, "", wording_id))
        return any(now(position, wording_id) != position for position in counted)

    kept = {(now(each.first_word, each.wording_id), headings.get(each.name), each.value) for each in past}

    def kept_values(wording_id: int) -> int:
        placed = ((now(row.position, wording_id), row) for row in rows)
        cells = ((at, heading, cell) for at, row in placed if at for heading, cell in row.cells.items())
        return sum(
            any((at, head, each) in kept for each in (cell, plain_value(cell))) for at, head, cell in cells
        )

    def has_same_rows(wording_id: int) -> bool:
        theirs = {each.first_word for each in past if each.wording_id == wording_id}
        return theirs <= {row.position for row in rows} and all(
            words.has(row.position, "", wording_id) for row in rows
        )

    options = _best([current, *filter(is_shifted, sorted(used - {current}))], fitting_words)
    if len(options) == 1:
        return options[0]
    likeliest = _best(options, kept_values)
    if len(likeliest) > 1:
        likeliest = [each for each in likeliest if each in used and has_same_rows(each)]
    if len(likeliest) == 1 and likeliest[0] in used:
        return likeliest[0]
    if current in options and all(row.word for row in rows if row.cells):
        return current
    raise NoMatchError(
        "the text was mended since your values were attached, and the positions may count the old words "
        "or the new; add a `word` column"
    )


def _best(wordings: Sequence[int], score: Callable[[int], int]) -> list[int]:
    scores = {each: score(each) for each in wordings}
    return [each for each in wordings if scores[each] == max(scores.values())]
