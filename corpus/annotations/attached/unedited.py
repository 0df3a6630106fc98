"""Find the cells of an exported table that only repeat what the corpus shows, or once showed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial

from corpus.annotations.attached.claims import Claim
from corpus.annotations.attached.merging import FileColumn
from corpus.annotations.corrections.anchors import word_map
from corpus.db.annotations import PastValue, read_column_history
from corpus.db.connection import Connection
from corpus.db.wordings import read_wording
from corpus.formats.annotations.values import plain_value
from corpus.records.rows import spreadsheet_safe


def without_unedited(connection: Connection, name: str, column: FileColumn, author: str) -> FileColumn:
    """Return the column without the cells that came from the corpus."""
    history: dict[int | None, list[PastValue]] = defaultdict(list)
    for each in read_column_history(connection, name, column.file.unit):
        history[each.passage_id].append(each)
    if not history:
        return column
    wording = lru_cache(maxsize=16)(partial(read_wording, connection))

    @lru_cache(maxsize=4)
    def by_position(passage_id: int | None, wording_id: int) -> dict[int, list[PastValue]]:
        placed = defaultdict(list)
        for past in history[passage_id]:
            indexes: Sequence[int] = range(past.first_word - 1, past.last_word)
            if past.wording_id != wording_id:
                mapping = word_map(wording(past.wording_id), wording(wording_id))
                indexes = mapping.remains(range(past.first_word - 1, past.last_word))
            for index in indexes:
                placed[index + 1].append(past)
        return placed

    def is_unedited(claim: Claim) -> bool:
        if (anchor := claim.subject.anchor) is None:
            return False
        placed = by_position(claim.subject.passage_id, anchor.wording_id)
        past = {each for at in range(anchor.first_word, anchor.last_word + 1) for each in placed.get(at, ())}
        spellings = {claim.cell, column.values.get(claim.cell), plain_value(claim.cell)}
        same = [each for each in past if spellings & {each.value, spreadsheet_safe(each.value)}]
        own = [each for each in past if each.author == author and each.replaced_by is None]
        # What the author once typed into this very file stays theirs, unless their other file changed it.
        typed = [each for each in same if (each.author, each.source) == (author, column.source)]
        if any(each in own for each in typed) or (
            typed == same and all(each.source == column.source for each in own)
        ):
            return False
        return not {each.value for each in same}.isdisjoint(_ever_shown(past))

    return column._replace(claims=[claim for claim in column.claims if not is_unedited(claim)])


def _ever_shown(past: Iterable[PastValue]) -> Iterator[str]:
    """Yield what the views showed after each command: the most common value, and of those the latest."""
    latest_first = sorted(past, key=lambda each: each.id, reverse=True)
    for action in {action for each in latest_first for action in (each.made_by, each.replaced_by) if action}:
        votes = Counter(
            each.value for each in latest_first if each.made_by <= action < (each.replaced_by or action + 1)
        )
        yield from (value for value, _ in votes.most_common(1))
