"""What became of every input."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from corpus.records.passages import Passage, Quality
from corpus.records.rows import Rows

# Told how much of the work is done, and how much there is.
Progress = Callable[[int, int], None]


ALREADY_THERE = "already there"


class Fate(StrEnum):
    STORED = "stored"
    REPLACED = "replaced"  # stored in place of another recording, whose file it has overwritten
    WRITTEN = "written"  # to a file, by `align`
    SKIPPED = "skipped"  # already there
    FAILED = "failed"
    UNPAIRED = "unpaired"
    IGNORED = "ignored"  # a file of another kind


SUCCESSES = (Fate.STORED, Fate.REPLACED, Fate.WRITTEN, Fate.SKIPPED)


@dataclass(frozen=True, slots=True)
class Outcome:
    file: Path
    fate: Fate
    passage: Passage | None = None
    quality: Quality | None = None
    reason: str | None = None
    speakers: Sequence[str] = ()  # the labels that were found in its text

    @property
    def message(self) -> str:
        """The reason, led by the file's name unless it starts with that of a file at fault."""
        reason = self.reason or self.fate
        return reason if reason.startswith("/") else f"{self.file}: {reason}"


@dataclass
class Report:
    """What `ingest`, `import_alignments` or `align_files` did with each input."""

    outcomes: list[Outcome] = field(default_factory=list)
    run: str | None = None

    def stored(
        self,
        file: Path,
        passage: Passage,
        quality: Quality | None,
        notes: Sequence[str],
        replaced: bool,
        speakers: Sequence[str] = (),
    ) -> None:
        fate = Fate.REPLACED if replaced else Fate.STORED
        self.outcomes.append(Outcome(file, fate, passage, quality, "\n".join(notes) or None, speakers))

    def written(
        self, file: Path, passage: Passage, quality: Quality, notes: Sequence[str], speakers: Sequence[str]
    ) -> None:
        self.outcomes.append(
            Outcome(file, Fate.WRITTEN, passage, quality, "\n".join(notes) or None, speakers)
        )

    def skipped(self, file: Path, passage: Passage, notes: Sequence[str]) -> None:
        self.outcomes.append(Outcome(file, Fate.SKIPPED, passage, reason="\n".join(notes) or ALREADY_THERE))

    def failed(self, file: Path, reason: object, passage: Passage | None = None) -> None:
        self.outcomes.append(Outcome(file, Fate.FAILED, passage, reason=str(reason)))

    def unpaired(self, file: Path, reason: str) -> None:
        self.outcomes.append(Outcome(file, Fate.UNPAIRED, reason=reason))

    def ignored(self, file: Path) -> None:
        self.outcomes.append(Outcome(file, Fate.IGNORED, reason="not a kind of file that this command reads"))

    def having(self, *fates: Fate) -> list[Outcome]:
        """List the outcomes of this kind in the order of the files' names."""
        return sorted((each for each in self.outcomes if each.fate in fates), key=lambda each: str(each.file))

    @property
    def ok(self) -> bool:
        """True if no input failed, and there was at least one."""
        fates = {each.fate for each in self.outcomes}
        return Fate.FAILED not in fates and bool(fates & set(SUCCESSES))

    def rows(self) -> Rows:
        """A row per input, with the quality report of those that were stored."""
        columns = ("book", "passage", "status", *Quality._fields, "file", "reason", "speakers")
        return Rows(columns, [_row(each) for each in self.having(*Fate)])


def _row(outcome: Outcome) -> tuple[object, ...]:
    passage, quality = outcome.passage, outcome.quality
    names = (passage.book.title, passage.name) if passage else (None, None)
    figures = (
        [figure and round(figure, 2) for figure in quality] if quality else [None] * len(Quality._fields)
    )
    file, reason = _legible(str(outcome.file)), outcome.reason and _legible(outcome.reason)
    return (*names, outcome.fate.value, *figures, file, reason, "; ".join(outcome.speakers) or None)


def _legible(text: str) -> str:
    """Make a text printable, though it holds a file name that is not valid UTF-8."""
    return text.encode(errors="backslashreplace").decode()
