"""The jobs that a worker does for one recording. They know nothing of the database."""

from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from corpus.errors import EmphoraError
from corpus.formats.texts import read_document
from corpus.imports.transfer import Packed, pack
from corpus.intake.files import digest, revision
from corpus.intake.pairing import Pair
from corpus.records import Passage, Recording
from corpus.text.decoding import encoding_notes
from corpus.text.document import Document
from corpus.text.lexicon import Lexicon
from corpus.timing import Status

# An unspoken end of more words than this is the rest of a book, not a part of the passage.
_LONGEST_UNSPOKEN_END = 5000
_CHANGED = "changed while it was being ingested, or differs from one machine to another; ingest it again"


@dataclass(frozen=True, slots=True)
class Task:
    pair: Pair
    passage: Passage
    size: float  # grows with the recording's length


@cache
def warm_up() -> None:
    from corpus.align import recording

    recording.warm_up()


def fingerprint(file: tuple[Path, int]) -> bytes:
    """The digest of a file, which must have the size that the command saw."""
    path, size = file
    found = digest(path)
    if path.stat().st_size != size:
        raise EmphoraError(f"{path}: {_CHANGED}")
    return found


def align(task: Task, lexicon: Lexicon, aligner: str) -> Packed:
    from corpus.align.recording import align_recording

    # Hours may have passed since the files were hashed, and perhaps on another machine.
    text, encoding = digest(task.pair.text), task.passage.book.encoding
    if revision(digest(task.pair.audio), text, (encoding or "").encode()) != task.passage.revision:
        raise EmphoraError(f"it or its text {_CHANGED}")
    document = _document(task.pair.text, text, encoding)
    recording = Recording(
        task.passage, document, align_recording(task.pair.audio, document, lexicon, aligner)
    )
    words = recording.alignment.words
    spoken = [index for index, word in enumerate(words) if word.status != Status.UNSPOKEN]
    unspoken_end = max(spoken[0], len(words) - 1 - spoken[-1]) if spoken else 0
    in_a_book = task.pair.shared or unspoken_end > _LONGEST_UNSPOKEN_END
    return pack(recording.trimmed() if in_a_book else recording, tuple(encoding_notes(document.encoding)))


@lru_cache(maxsize=1)
def _document(text: Path, _digest: bytes, encoding: str | None) -> Document:
    """Chapters of one book come one after another, so a worker reads its text once."""
    return read_document(text, encoding=encoding)
