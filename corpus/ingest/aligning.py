"""The jobs that a worker does for one recording. They know nothing of the database."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from corpus.books.pairing import Pair
from corpus.errors import EmphoraError
from corpus.formats.texts import read_document
from corpus.ingest.transfer import Packed, pack
from corpus.records.document import Document
from corpus.records.passages import Passage, Recording
from corpus.records.revisions import revision
from corpus.records.timing import Status
from corpus.support.hashing import digest
from corpus.text.decoding import encoding_notes
from corpus.text.language import find_language
from corpus.text.lexicon import Lexicon

# An unspoken end of more words than this is the rest of a book, not a part of the passage.
_LONGEST_UNSPOKEN_END = 5000
_CHANGED = "changed while it was being ingested, or differs from one machine to another; ingest it again"


@dataclass(frozen=True, slots=True)
class Task:
    pair: Pair
    passage: Passage
    size: float  # grows with the recording's length
    aligner: str = "emphora"
    lexicon: str | None = None  # its digest


@cache
def warm_up() -> None:
    from corpus.align import recording
    from corpus.prosody import recordings  # noqa: F401 (forked workers share it)

    recording.warm_up()


def fingerprint(file: tuple[Path, int]) -> bytes:
    """The digest of a file, which must have the size that the command saw."""
    path, size = file
    found = digest(path)
    if path.stat().st_size != size:
        raise EmphoraError(f"{path}: {_CHANGED}")
    return found


def sound_of(audio: Path) -> str | None:
    from corpus.audio.sound import sound_digest

    return sound_digest(audio)


def align(task: Task, lexicons: Mapping[str | None, Lexicon]) -> Packed:
    from corpus.align.recording import align_recording
    from corpus.audio.decode import mix, replayable
    from corpus.audio.tracks import RATE, track_channels
    from corpus.prosody.recordings import with_measures

    # Hours may have passed since the files were hashed, and perhaps on another machine.
    audio, text, encoding = task.pair.audio, digest(task.pair.text), task.passage.book.encoding
    if revision(digest(audio), text, (encoding or "").encode()) != task.passage.revision:
        raise EmphoraError(f"it or its text {_CHANGED}")
    language = find_language(task.passage.book.language)
    document = _document(task.pair.text, text, language.code, encoding)
    read = replayable(audio, RATE)
    lexicon = lexicons[task.lexicon]
    alignment = align_recording(audio, document, lexicon, task.aligner, map(mix, read()), language=language)
    recording = Recording(task.passage, document, alignment)
    spoken = [index for index, word in enumerate(alignment.words) if word.status != Status.UNSPOKEN]
    unspoken_end = max(spoken[0], len(alignment.words) - 1 - spoken[-1]) if spoken else 0
    if task.pair.shared or unspoken_end > _LONGEST_UNSPOKEN_END:
        recording = recording.trimmed()
    return pack(with_measures(recording, track_channels(read)), tuple(encoding_notes(document.encoding)))


@lru_cache(maxsize=1)
def _document(text: Path, _digest: bytes, language: str, encoding: str | None) -> Document:
    """Chapters of one book come one after another, so a worker reads its text once."""
    return read_document(text, language, encoding)
