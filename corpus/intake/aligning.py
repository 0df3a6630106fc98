"""The job that a worker does for one recording. It knows nothing of the database."""

from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from corpus.formats.texts import read_document
from corpus.intake.pairing import Pair
from corpus.records import Passage, Recording
from corpus.text.document import Document
from corpus.text.lexicon import Lexicon
from corpus.timing import Status

# An unspoken end of more words than this is the rest of a book, not a part of the passage.
_LONGEST_UNSPOKEN_END = 5000


@dataclass(frozen=True, slots=True)
class Task:
    pair: Pair
    passage: Passage
    size: float  # grows with the recording's length


@cache
def warm_up() -> None:
    from corpus.align import recording

    recording.warm_up()


def align(task: Task, lexicon: Lexicon, aligner: str) -> Recording:
    from corpus.align.recording import align_recording

    document = _document(task.pair.text)
    recording = Recording(
        task.passage, document, align_recording(task.pair.audio, document, lexicon, aligner)
    )
    words = recording.alignment.words
    spoken = [index for index, word in enumerate(words) if word.status != Status.UNSPOKEN]
    unspoken_end = max(spoken[0], len(words) - 1 - spoken[-1]) if spoken else 0
    return recording.trimmed() if task.pair.shared or unspoken_end > _LONGEST_UNSPOKEN_END else recording


@lru_cache(maxsize=1)
def _document(text: Path) -> Document:
    """Chapters of one book come one after another, so a worker reads its text once."""
    return read_document(text)
