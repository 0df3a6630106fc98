"""Make, list and undo corrections."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from psycopg.rows import namedtuple_row

from corpus.annotations.authors import author_name
from corpus.annotations.corrections.layer import SAME_S, neighbour
from corpus.annotations.corrections.placing import Action, add_corrections, undo_corrections
from corpus.db.connection import Connection, reading, scalar, show_run, writing
from corpus.db.corrections import (
    Aligned,
    Edit,
    last_action,
    read_aligned,
    read_undone,
    sentence_text,
    shown_alignment,
)
from corpus.errors import EmphoraError, UsageError
from corpus.records.rows import Rows
from corpus.support.paths import Paths

if TYPE_CHECKING:
    from corpus.annotations.corrections.grids import Exported
    from corpus.annotations.corrections.praat import ImportedGrid

_WORDS = """
    select position, word, emphatic, start_s, end_s, excluded, passage_id from words
    where sentence_id = %s order by position
"""


class Corrections:
    """One author's corrections. A word is named by its `sentence_id` and `position`, as `run` shows it."""

    def __init__(self, connection: Connection, author: str | None = None, run: str | None = None) -> None:
        self._connection, self._run = connection, run
        self.author = author_name(author)

    def set_label(self, sentence_id: int, position: int, emphatic: bool) -> int:
        """Mark a word as emphatic or plain, and return the correction's id."""
        with self._acting() as action:
            aligned, word = self._word(sentence_id, position)
            was = None if word.emphatic is None else str(word.emphatic).lower()
            edit = Edit("label", position, position, word.word, was, emphatic=bool(emphatic))
            return add_corrections(self._connection, action, aligned, [edit])[0]

    def move_boundary(self, sentence_id: int, position: int, edge: str, time_s: float) -> int:
        """Move a word's `start` or `end`. A neighbour that touches it or is in the way moves too."""
        if edge not in ("start", "end"):
            raise UsageError("a word's boundaries are its start and its end")
        with self._acting() as action:
            aligned, word = self._word(sentence_id, position)
            was, shared = word.start_s if edge == "start" else word.end_s, False
            if was is not None and (other := neighbour(aligned.words, position - 1, edge)) is not None:
                _, beside = self._word(aligned.words[other].sentence_id, other + 1, aligned)
                shared = abs(was - (beside.end_s if edge == "start" else beside.start_s)) < SAME_S
            before = None if was is None else str(round(was, 6))
            edit = Edit(edge, position, position, word.word, before, time_s=round(time_s, 6), shared=shared)
            return add_corrections(self._connection, action, aligned, [edit])[0]

    def exclude(self, sentence_id: int) -> int:
        """Keep a sentence out of datasets of sentences."""
        with self._acting() as action:
            words = self._sentence(sentence_id)
            if words[0].excluded:
                raise EmphoraError("the sentence is already excluded; undo that correction to take it back")
            text = sentence_text(self._connection, sentence_id)
            edit = Edit("exclude", words[0].position, words[-1].position, text)
            return add_corrections(self._connection, action, self._aligned(words[0]), [edit])[0]

    def undo(self, ids: int | Iterable[int] = ()) -> list[int]:
        """Undo these, or else the author's last action: one correction, or all those of an import."""
        wanted = [ids] if isinstance(ids, int) else list(dict.fromkeys(ids))
        with self._acting() as action:
            undone = read_undone(self._connection, wanted)
            for each in wanted:
                if undone.get(each, True):
                    fault = "is already undone" if each in undone else "does not exist"
                    raise EmphoraError(f"correction {each} {fault}; `emphora corrections list` shows them")
            wanted = wanted or self._last_action()
            undo_corrections(self._connection, action, wanted)
        return wanted

    def rows(
        self, passage_id: int | None = None, undone: bool = False, limit: int | None = None, offset: int = 0
    ) -> Rows:
        """Return everyone's rows of the view `corrections`, the newest first."""
        with reading(self._connection, self._run):
            found = self._connection.execute(
                """
                select * from corrections
                where passage_id = coalesce(%s, passage_id) and (%s or undone_at is null)
                order by correction_id desc limit %s offset %s
                """,
                [passage_id, undone, limit, offset],
            )
            return Rows([column.name for column in found.description or ()], found.fetchall())

    def export(self, passage_id: int, folder: str | Path) -> "Exported":
        """Write the passage as a TextGrid, with a WAV file unless Praat reads the recording as we do."""
        from corpus.annotations.corrections.grids import export_passage

        return export_passage(self._connection, passage_id, self._run, Path(folder).expanduser())

    def textgrid(self, passage_id: int) -> str:
        """Return the text of that TextGrid alone. `export_wav` writes the sound that goes with it."""
        from corpus.annotations.corrections.grids import passage_textgrid

        with reading(self._connection, self._run):
            return passage_textgrid(self._connection, passage_id)

    def export_wav(self, passage_id: int, folder: str | Path) -> "Exported":
        """Write that WAV file alone, if Praat needs one, under a name that no other recording's has."""
        from corpus.annotations.corrections.grids import export_wav

        return export_wav(self._connection, passage_id, self._run, Path(folder).expanduser())

    def import_textgrid(
        self,
        path: str | Path,
        passage_id: int | None = None,
        name: str | None = None,
        *,
        overrule: bool = False,
        on_mp3: bool = False,
    ) -> "ImportedGrid":
        """Merge what was changed in an exported TextGrid. `name` is that of an upload, which has no path.

        With `overrule` the file wins its conflicts. `on_mp3` says that Praat played the MP3, not the WAV.
        """
        from corpus.annotations.corrections.praat import import_textgrid

        with self._acting() as action:
            return import_textgrid(
                self._connection, action, Path(path), passage_id, name, overrule=overrule, on_mp3=on_mp3
            )

    def import_textgrids(
        self, paths: Paths, *, overrule: bool = False, on_mp3: bool = False
    ) -> "list[ImportedGrid]":
        """Import files and folders as `import_textgrid` does, as one action.

        A bad file raises nothing: its result has an `error`.
        """
        from corpus.annotations.corrections.praat import import_textgrids

        with self._acting() as action:
            return import_textgrids(self._connection, action, paths, overrule, on_mp3)

    @contextmanager
    def _acting(self) -> Iterator[Action]:
        with writing(self._connection, by_key=True):
            show_run(self._connection, self._run)
            # Read under the lock, so that actions have their times in the order in which they took effect.
            yield Action(self.author, scalar(self._connection, "select clock_timestamp()"))

    def _sentence(self, sentence_id: int) -> list[Any]:
        words = self._connection.cursor(row_factory=namedtuple_row).execute(_WORDS, [sentence_id]).fetchall()
        if not words:
            raise EmphoraError(f"the run shown has no sentence {sentence_id}; look the sentence up again")
        return words

    def _word(self, sentence_id: int, position: int, known: Aligned | None = None) -> tuple[Aligned, Any]:
        words = self._sentence(sentence_id)
        first, last = words[0].position, words[-1].position
        if not first <= position <= last:
            raise EmphoraError(f"sentence {sentence_id} has the positions {first} to {last}, not {position}")
        return known or self._aligned(words[0]), words[position - first]

    def _aligned(self, word: Any) -> Aligned:
        return read_aligned(self._connection, shown_alignment(self._connection, word.passage_id))

    def _last_action(self) -> list[int]:
        if not (ids := last_action(self._connection, self.author)):
            raise EmphoraError(
                f"{self.author} has no correction to undo; name one from `emphora corrections list`"
            )
        return ids
