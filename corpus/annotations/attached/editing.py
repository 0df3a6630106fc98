"""Read and change attached values one at a time, as the reader page does."""

from collections.abc import Sequence
from types import EllipsisType
from typing import Any, NamedTuple

from psycopg import sql
from psycopg.rows import dict_row

from corpus.annotations.attached.naming import identifier
from corpus.annotations.attached.showing import show_changes
from corpus.annotations.attached.words import PassageWords
from corpus.annotations.authors import author_name
from corpus.db import annotations as stored
from corpus.db import tasks
from corpus.db.annotations import Given, HeldValue, Subject
from corpus.db.attached_columns import attached_columns, taken_names
from corpus.db.connection import Connection, plain_errors, reading, show_run, writing
from corpus.errors import EmphoraError, UsageError
from corpus.formats.annotations.values import plain_value, type_of
from corpus.limits import ANNOTATION, ATTACHED_COLUMNS

_SOURCE = "edited"


class ColumnAtWord(NamedTuple):
    """An attached column at one word. `shown` is the value in the views, and `by_author` has everyone's."""

    name: str
    attached_to: str
    shown: str | None
    by_author: dict[str, str]


class Annotations:
    """One author's values in attached columns. A word is named by its `sentence_id` and `position`."""

    def __init__(self, connection: Connection, author: str | None = None, run: str | None = None) -> None:
        self._connection, self._run = connection, run
        self.author = author_name(author)

    def columns(self) -> dict[str, str]:
        """Return what each column is attached to: a word, sentence, passage, speaker or word type."""
        with plain_errors():
            return {name: each.unit for name, each in attached_columns(self._connection).items()}

    def of_sentence(self, sentence_id: int) -> dict[int, list[ColumnAtWord]]:
        """Return every attached column at each of a sentence's words, by position."""
        with reading(self._connection, self._run):
            if not (columns := self.columns()):
                return {}
            words = self._words(sentence_id, list(columns))
            held = self._held(words)
        return {
            position: [
                ColumnAtWord(
                    name,
                    unit,
                    _as_text(word[name]),
                    {x.author: x.value for x in held if _is_at(x, name, word)},
                )
                for name, unit in columns.items()
            ]
            for position, word in words.items()
        }

    def shown(self, column: str, passage_id: int, first: int, last: int) -> dict[int, str]:
        """Return a column's values in the view `words`, for the positions `first` to `last` of a passage."""
        query = sql.SQL("select position, {} from words where passage_id = %s and position between %s and %s")
        with reading(self._connection, self._run):
            if column not in self.columns():
                raise EmphoraError(f"no column {column!r} is attached; reload the page")
            rows = self._connection.execute(query.format(sql.Identifier(column)), [passage_id, first, last])
            return {position: text for position, value in rows if (text := _as_text(value)) is not None}

    def set(
        self,
        column: str,
        sentence_id: int,
        position: int,
        value: str | None,
        *,
        seen: str | EllipsisType | None = ...,
    ) -> str | None:
        """Set the author's value, or with None take it away, and return it as it is stored.

        A new column is attached to words. With `seen`, refuse unless the author's value is still that one.
        """
        connection, value = self._connection, checked_value(value or "")
        with writing(connection):
            show_run(connection, self._run)
            unit = self.columns().get(column) or "word"
            check_column(connection, column, unit)
            if not (word := self._words(sentence_id).get(position)):
                raise EmphoraError(f"sentence {sentence_id} has no word {position}; look it up again")
            held = self._held({position: word})
            own = [each for each in held if (each.name, each.author) == (column, self.author)]
            was = own[-1].value if own else None
            if seen is not ... and seen != was:
                now = "none" if was is None else repr(was)
                raise EmphoraError(
                    f"{self.author}'s {column} of “{word['word']}” has been changed elsewhere, and is now "
                    f"{now}; nothing was saved"
                )
            if value != was:
                self._check_type(column, value)
                # An answer to a task stays one, so that its sentence still counts as done.
                answers = [(each.source, each.key) for each in own if each.source == tasks.SOURCE]
                origin = answers[0] if answers else (_SOURCE, "")
                new = [] if value is None else [Given(self._subject(unit, word), value, *origin)]
                store_edit(connection, self.author, column, unit, new, [each.id for each in own])
        return value

    def _check_type(self, column: str, value: str | None) -> None:
        """One author cannot turn a column of other people's numbers or flags into text."""
        present = attached_columns(self._connection).get(column)
        if not (value and present) or (kind := present.column.type) in ("text", type_of([value])):
            return
        if set(stored.authors_of(self._connection, column)) - {self.author}:
            raise EmphoraError(f"{column} holds other authors' {kind}s, so {value!r} does not fit it")

    def _words(self, sentence_id: int, columns: Sequence[str] = ()) -> dict[int, dict[str, Any]]:
        names = ["passage_id", "sentence_id", "position", "word", "lowercase", "speaker", *columns]
        query = sql.SQL("select {} from words where sentence_id = %s order by position").format(
            sql.SQL(", ").join(map(sql.Identifier, names))
        )
        cursor = self._connection.cursor(row_factory=dict_row)
        if words := {word["position"]: word for word in cursor.execute(query, [sentence_id], prepare=False)}:
            return words
        raise EmphoraError(
            f"the run shown has no sentence {sentence_id}, perhaps since a mend; look it up again"
        )

    def _held(self, words: dict[int, dict[str, Any]]) -> list[HeldValue]:
        """Return everyone's values for these words of one sentence, and for all that they belong to."""
        connection, first = self._connection, words[min(words)]
        types = [word["lowercase"] for word in words.values()]
        return [
            *stored.read_placed_values(connection, first["passage_id"], min(words), max(words)),
            *stored.read_wider_values(connection, first["passage_id"], first["speaker"], types),
        ]

    def _subject(self, unit: str, word: dict[str, Any]) -> Subject:
        if unit in ("speaker", "word type"):
            return Subject(name=word["speaker" if unit == "speaker" else "lowercase"])
        if unit == "passage":
            return Subject(word["passage_id"])
        words = PassageWords(self._connection, word["passage_id"])
        return words.word(word["position"]) if unit == "word" else words.sentence(word["sentence_id"])


def checked_value(text: str) -> str | None:
    """Spell a typed value as a table's cell would be stored. An empty one, or `NA`, is None."""
    ANNOTATION.check(len(text := " ".join(text.split())), "the value", UsageError)
    if not text.isprintable():
        raise UsageError("a value may hold only printable characters")
    return plain_value(text)


def check_column(connection: Connection, name: str, unit: str) -> None:
    """Raise unless values of this unit can be attached under this very name."""
    attached = attached_columns(connection)
    if name in attached:
        if attached[name].unit != unit:
            raise EmphoraError(f"the column {name} is attached to {attached[name].unit}s, not to {unit}s")
        return
    if name != identifier(name):
        raise UsageError(f"a column's name has only small letters, digits and _; try {identifier(name)}")
    if name in taken_names(connection, unit):
        raise UsageError(f"the corpus has a column {name} of its own; try my_{name}")
    ATTACHED_COLUMNS.check(len(attached) + 1, f"with {name}, the corpus")


def store_edit(
    connection: Connection, author: str, name: str, unit: str, new: Sequence[Given], replaced: Sequence[int]
) -> None:
    """Store a few values as one action, and show them. Needs the write lock."""
    present, values = attached_columns(connection).get(name), [each.value for each in new]
    keeps_type = bool(present and values and type_of(values) == present.column.type)
    action = stored.begin_annotating(connection, author)
    stored.replace_annotations(connection, action, replaced)
    stored.write_annotations(connection, action, unit, name, new)
    show_changes(connection, stored.touched_by(connection, action), few=True, same_types=keeps_type)


def _is_at(held: HeldValue, name: str, word: dict[str, Any]) -> bool:
    """Tell whether a value that bears on a sentence is one of this column for this word."""
    if held.name != name:
        return False
    if held.unit == "word":
        return bool(held.position == word["position"])
    return held.unit != "word type" or held.subject == word["lowercase"]


def _as_text(value: str | float | bool | None) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    return value if value is None or isinstance(value, str) else f"{value:.15g}"
