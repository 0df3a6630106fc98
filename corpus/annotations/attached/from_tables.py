"""Match the rows of a table with what they are about. Its key columns say what that is."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from corpus.annotations.attached.claims import Claim, Claims, FileEntry, NoMatchError
from corpus.annotations.attached.counting import PositionRow, counted_wording
from corpus.annotations.attached.directory import Directory, voices
from corpus.annotations.attached.words import PassageWords, letters
from corpus.db import annotations as stored
from corpus.db.annotations import NamedPassage, Subject
from corpus.db.connection import Connection
from corpus.errors import EmphoraError
from corpus.formats.alignments.word_tables import read_seconds, time_unit
from corpus.formats.annotations.sheets import Sheet
from corpus.formats.annotations.values import is_missing
from corpus.formats.tables import Row
from corpus.limits import WORD
from corpus.text.forms import lowercase

_WHOLE_NUMBER = re.compile(r"([0-9]{1,9})(?:[.,]0*)?")
_TIMES = ("start", "end", "time")


class _Row(NamedTuple):
    """`keys` has the cells of the columns that may be keys."""

    line: int
    keys: dict[str, str]
    cells: list[str]


def match_table(
    connection: Connection, directory: Directory, sheet: Sheet, author: str, source: str
) -> Claims:
    rows = [
        _Row(line, {key: cells[at] for key, at in sheet.keys.items()}, cells) for line, cells in sheet.rows
    ]
    if not rows:
        raise EmphoraError(f"{sheet.name} has no rows under its header.")
    table = _Table(connection, directory, sheet, rows)
    if sheet.keys.keys() & {"passage", "sentence_id"}:
        return table.of_passages(author, source)
    if sheet.keys.keys() >= {"speaker", "word"} or sheet.keys.keys() >= {"position", "word"}:
        raise EmphoraError(
            f"{sheet.name} has no column passage, which says where each word is. "
            "For a table of word types or of speakers, keep word or speaker as the only key."
        )
    return table.of_speakers() if "speaker" in sheet.keys else table.of_word_types()


class _Table:
    """One table while it is being matched."""

    def __init__(self, connection: Connection, directory: Directory, sheet: Sheet, rows: list[_Row]) -> None:
        self._connection, self._directory, self._sheet, self._rows = connection, directory, sheet, rows
        self._keys: list[str] = []
        self._attached: dict[int, list[Claim]] = {}
        self._claims = Claims(sheet.name, "")

    def of_speakers(self) -> Claims:
        self._begin("speaker", "book", "speaker")
        for row in self._rows:
            try:
                name = self._directory.speaker(row.keys["speaker"], row.keys.get("book", ""))
                self._claim(row, [Subject(name=name)])
            except NoMatchError as error:
                self._report(row, error)
        return self._claims

    def of_word_types(self) -> Claims:
        """A word that the corpus lacks is reported, and its values are kept for passages that come later."""
        self._begin("word type", "word")
        words = [lowercase(row.keys["word"]) for row in self._rows]
        known = stored.known_words(self._connection, words)
        for row, word in zip(self._rows, words, strict=True):
            if not 0 < len(word) <= WORD.most:
                self._report(row, "the row names no word")
                continue
            self._claim(row, [Subject(name=word)])
            if word not in known:
                self._report(row, f"no passage has the word {word!r} yet; its values are kept until one has")
        return self._claims

    def of_passages(self, author: str, source: str) -> Claims:
        keys = self._sheet.keys
        naming = ["book", "passage"]
        if "speaker" in keys and any(
            map(self._directory.has_speaker, {r.keys["speaker"] for r in self._rows})
        ):
            naming.append("speaker")
        groups, lost = self._by_passage("speaker" in naming)
        unit, finding = self._unit(groups, "speaker" in naming)
        self._begin(unit, *naming, *finding)
        for row, cause in lost:
            self._report(row, cause)
        for passage_id, rows in groups.items():
            passage = self._directory.by_id[passage_id]
            words = PassageWords(self._connection, passage_id) if unit in ("word", "sentence") else None
            try:
                earlier = self._counted_wording(words, rows, author, source) if words else None
            except NoMatchError as error:
                self._claims.refused.add(passage_id)
                for row in rows:
                    self._report(row, error)
                continue
            for row in rows:
                try:
                    self._claim(row, list(self._subjects(row, passage, words, earlier)))
                except NoMatchError as error:
                    self._report(row, error)
        return self._claims

    def _by_passage(self, with_speaker: bool) -> tuple[dict[int, list[_Row]], list[tuple[_Row, str]]]:
        """Group the rows by their passages' ids. Also return the rows that have none, with the cause."""
        groups: dict[int, list[_Row]] = defaultdict(list)
        lost, found = [], {}
        owners = {} if "passage" in self._sheet.keys else self._sentence_owners()
        within = not self._sheet.keys.keys().isdisjoint({"position", "start", "time"})
        for above, row in zip([None, *self._rows], self._rows, strict=False):
            keys = row.keys
            # A spreadsheet often names a passage only beside its first word.
            if (
                above
                and within
                and keys.get("passage") == ""
                and any(keys.get(k) for k in (*_TIMES, "position"))
            ):
                keys |= {key: keys[key] or above.keys[key] for key in ("book", "passage") if key in keys}
            outcome: int | str
            if "passage" in keys:
                name = keys["passage"], keys.get("book", ""), keys["speaker"] if with_speaker else ""
                if name not in found:
                    found[name] = self._passage_or_cause(*name)
                outcome = found[name]
            else:
                outcome = owners.get(_whole(keys["sentence_id"]), "no sentence has that id")
            if isinstance(outcome, str):
                lost.append((row, outcome))
            else:
                groups[outcome].append(row)
        return groups, lost

    def _passage_or_cause(self, passage: str, book: str, speaker: str) -> int | str:
        try:
            return self._directory.passage(passage, book, speaker).id
        except NoMatchError as error:
            return str(error)

    def _sentence_owners(self) -> dict[int, int]:
        ids = {_whole(row.keys["sentence_id"]) for row in self._rows}
        return stored.passages_of_sentences(self._connection, ids)

    def _unit(self, groups: dict[int, list[_Row]], with_speaker: bool) -> tuple[str, list[str]]:
        """Return what the rows are about, and the keys that find it within a passage."""
        keys = self._sheet.keys

        def varies(key: str) -> bool:
            return key in keys and any(len({row.keys[key] for row in rows}) > 1 for rows in groups.values())

        if "position" in keys:
            if zero := next((row for row in self._rows if row.keys["position"] in ("0", "0.0")), None):
                raise EmphoraError(
                    f"{self._sheet.name}, line {zero.line}: the position is 0, but a passage's first word "
                    "is 1. Add 1 to every position."
                )
            return "word", ["position", "word", "sentence_id"]
        if "sentence_id" in keys:
            # A table of trials may have a sentence_id of its own, which numbers its stimuli.
            owners = self._sentence_owners()
            agree = [
                owners.get(_whole(r.keys["sentence_id"])) == p for p, rows in groups.items() for r in rows
            ]
            if "passage" not in keys or 2 * sum(agree) > len(agree):
                return "sentence", ["sentence_id"]
        if varies("sentence") and any(_whole(row.keys["sentence"]) for row in self._rows):
            return "sentence", ["sentence"]
        if keys.keys() >= {"start", "end"}:
            return "word", ["start", "end", "word"]
        if moment := next((key for key in ("time", "start") if key in keys), None):
            return "word", [moment, "word"]
        if varies("word"):
            return "word", ["word"]
        is_talk = any(len({name for name, _ in self._directory.by_id[each].voices}) > 1 for each in groups)
        return "speaker" if with_speaker and is_talk else "passage", []

    def _counted_wording(self, words: PassageWords, rows: list[_Row], author: str, source: str) -> int | None:
        """Return the wording whose words the positions count, which is an earlier one in an old file."""
        if "position" not in self._keys:
            return None
        headings = self._sheet.headings
        counted = [
            PositionRow(
                position,
                row.keys.get("word", ""),
                {headings[at]: row.cells[at] for at in self._attached if not is_missing(row.cells[at])},
            )
            for row in rows
            if (position := _whole(row.keys["position"]))
        ]
        history = stored.read_word_history(self._connection, words.passage_id, author)
        return counted_wording(words, counted, history, source)

    def _subjects(
        self, row: _Row, passage: NamedPassage, words: PassageWords | None, earlier: int | None
    ) -> Iterator[Subject]:
        keys = {key: row.keys[key] for key in self._keys}
        speakers = voices(passage, keys["speaker"]) if keys.get("speaker") else []
        if self._claims.unit == "passage":
            yield Subject(passage.id)
        elif words is None:
            if len(speakers) != 1:
                raise NoMatchError(f"{keys['speaker']!r} is not one speaker of the passage")
            yield Subject(name=speakers[0])
        elif "position" in keys:
            yield words.word(_counted(keys, "position"), keys.get("word", ""), earlier)
        elif "sentence_id" in keys:
            yield words.sentence(_counted(keys, "sentence_id"))
        elif "sentence" in keys:
            yield words.numbered_sentence(_counted(keys, "sentence"))
        elif self._claims.by_time:
            positions = self._in_time(row, words, speakers[0] if len(speakers) == 1 else None)
            said = [words.wording[position - 1] for position in positions]
            if (word := keys.get("word")) and letters(word) != letters("".join(said)):
                if not (same := [p for p in positions if letters(words.wording[p - 1]) == letters(word)]):
                    raise NoMatchError(f"{' '.join(said)!r} is said at that time, not {word!r}")
                positions = same
            yield from map(words.word, positions)
        else:
            positions = words.occurrences.get(letters(keys["word"]), [])
            if len(positions) != 1:
                raise NoMatchError(
                    f"the passage has {keys['word']!r} {len(positions)} times; give a position"
                )
            yield words.word(positions[0])

    def _in_time(self, row: _Row, words: PassageWords, speaker: str | None) -> list[int]:
        sheet = self._sheet
        start, end, moment = (
            read_seconds(Row(row.line, row.keys), key, time_unit(sheet.headings[sheet.keys[key]]), sheet.name)
            if key in self._keys
            else None
            for key in _TIMES
        )
        if moment is not None:
            found = words.timeline.at(start := moment, speaker, "start")
        elif start is None:
            raise NoMatchError("the row has no time")
        elif end is None or end == start:
            found = words.timeline.beginning(start, speaker)
        elif end < start:
            raise NoMatchError(f"the row ends at {end:g} s, before its start at {start:g} s")
        else:
            found = words.timeline.during(start, end, speaker)
        if not found:
            raise NoMatchError(f"no word is said at {start:g} s")
        return found

    def _begin(self, unit: str, *keys: str) -> None:
        """Settle what the rows are about and which columns are keys. Every other column is attached."""
        sheet, claims = self._sheet, self._claims
        self._keys = [key for key in keys if key in sheet.keys]
        claims.unit, claims.by_time = unit, not set(_TIMES).isdisjoint(self._keys)
        used = {sheet.keys[key] for key in self._keys}
        for place, heading in enumerate(sheet.headings):
            if heading and place not in used:
                self._attached[place] = claims.columns[heading] = []
            elif not heading and any(row.cells[place] for row in self._rows):
                claims.notes.append(f"column {place + 1} has no heading, and was left out")
        if not claims.columns:
            headings = ", ".join(sheet.headings[place] for place in sorted(used))
            raise EmphoraError(
                f"{sheet.name} has only keys ({headings}). Add a column, or rename one of them."
            )

    def _entry(self, row: _Row) -> FileEntry:
        return FileEntry(f"line {row.line}", ", ".join(row.keys[key] for key in self._keys))

    def _claim(self, row: _Row, subjects: list[Subject]) -> None:
        entry = self._entry(row)
        for place, claims in self._attached.items():
            claims += [Claim(subject, row.cells[place], entry) for subject in subjects]

    def _report(self, row: _Row, cause: object) -> None:
        self._claims.unmatched.append((self._entry(row), str(cause)))


def _whole(cell: str) -> int:
    """Read a number that counts from 1. Anything else is 0."""
    return int(match[1]) if (match := _WHOLE_NUMBER.fullmatch(cell)) else 0


def _counted(keys: dict[str, str], key: str) -> int:
    if not (number := _whole(keys[key])):
        raise NoMatchError(f"{keys[key]!r} is no {key}")
    return number
