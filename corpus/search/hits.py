"""A match in its sentence."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from corpus.db.connection import Connection, plain_errors
from corpus.errors import EmphoraError
from corpus.labels.scores import Score, score_of
from corpus.records.pieces import Piece, pieces
from corpus.records.timing import Span, Status

COLUMNS = (
    "book passage speaker sentence_id position start_s end_s left match right "
    "levels emphatic corrected excluded prominence hit_id passage_id word_starts_s word_ends_s"
).split()


class WordLabel(NamedTuple):
    status: Status
    level: int | None
    emphatic: bool | None
    corrected: bool = False
    prominence: float | None = None

    @property
    def score(self) -> Score | None:
        """The score behind the label: the prominence, or under the paper's method the level."""
        return score_of(self.level, self.prominence)


@dataclass(frozen=True)
class Hit:
    """A match in its sentence, whose tokens lie in `left`, `match` and `right`.

    `position` is that of the first matched word. The lists of times have an entry for each spoken word.
    """

    book: str
    passage: str
    speaker: str | None
    sentence_id: int
    position: int
    start_s: float
    end_s: float
    audio: str | None
    left: list[Piece]
    match: list[Piece]
    right: list[Piece]
    excluded: bool
    _slots: list[int]
    _levels: bytes | None
    _emphatic: str | None
    _corrected: str | None
    _aligned: str
    _prominence: list[float | None] | None  # by word of the sentence, where the others are by slot
    _relabelled: str | None
    passage_id: int
    word_starts_s: list[float]
    word_ends_s: list[float]

    @classmethod
    def from_row(cls, row: Sequence[Any]) -> "Hit":
        """Build a hit from a row of `hits_statement`."""
        added, row = row[:6], row[6:]
        first_word, last_word, *by_slot, excluded = row[8:15]
        tokens = list(pieces(*row[15:]))
        words = [index for index, is_word in enumerate(row[17]) if is_word]
        start, stop = words[first_word - 1], words[last_word - 1] + 1
        parts: list[Any] = [tokens[:start], tokens[start:stop], tokens[stop:], excluded, *by_slot]
        return cls(*row[:8], *parts, *added)

    @property
    def id(self) -> str:
        """A name for the hit, from its passage's id and its position, such as `p12w340`."""
        return f"p{self.passage_id}w{self.position}"

    @property
    def text(self) -> str:
        """The match as it is printed."""
        return _printed(self.match)

    @property
    def words(self) -> int:
        """The number of words in the match, with any unspoken ones inside it."""
        return sum(piece.word is not None for piece in self.match)

    def label(self, word: int) -> WordLabel:
        """Return the label of one of the sentence's words, given by a piece's `word`."""
        slot = self._slots[word]
        if slot < 0:
            return WordLabel(Status.UNSPOKEN, None, None)
        corrected = self._corrected is not None and self._corrected[slot] == "1"
        if self._aligned[slot] != "1":
            return WordLabel(Status.DOUBTFUL, None, None, corrected)
        level = (self._levels[slot] or None) if self._levels else None
        prominence = self._prominence[word] if self._prominence else None
        relabelled = self._relabelled is not None and self._relabelled[slot] == "1"
        if self._emphatic is None or not (score_of(level, prominence) or relabelled):
            return WordLabel(Status.ALIGNED, None, None, corrected)
        return WordLabel(Status.ALIGNED, level, self._emphatic[slot] == "1", corrected, prominence)

    def row(self) -> tuple[Any, ...]:
        """Return the hit as a row of the table that `Search.rows` gives."""
        labels = [self.label(piece.word) for piece in self.match if piece.word is not None]
        spoken = [label for label in labels if label.status != Status.UNSPOKEN]
        return (
            *(
                self.book,
                self.passage,
                self.speaker,
                self.sentence_id,
                self.position,
                self.start_s,
                self.end_s,
            ),
            *map(_printed, (self.left, self.match, self.right)),
            [label.level for label in spoken],
            [label.emphatic for label in spoken],
            any(label.corrected for label in spoken),
            self.excluded,
            [label.prominence for label in spoken],
            *(self.id, self.passage_id, self.word_starts_s, self.word_ends_s),
        )


def _printed(tokens: Sequence[Piece]) -> str:
    return "".join([piece.space + piece.text for piece in tokens]).strip()


def write_hit_clips(
    connection: Connection, hits: Sequence[Hit], folder: Path, padding_s: float
) -> list[Path | None]:
    """Write a WAV file for each hit, and return the paths: None for a hit in a passage without audio."""
    from corpus.audio.clips import write_clips
    from corpus.audio.fingerprint import Fingerprint, check_recording
    from corpus.db.standing import recordings_of_sentences

    paths: list[Path | None] = []
    by_audio: defaultdict[Path, list[tuple[Span, Path]]] = defaultdict(list)
    for hit in hits:
        paths.append(path := folder / _clip_name(hit) if hit.audio else None)
        if path and hit.audio:
            by_audio[Path(hit.audio)].append((Span(hit.start_s - padding_s, hit.end_s + padding_s), path))
    if paths and not by_audio:
        raise EmphoraError("none of the hits is in a passage with audio, so there are no clips to write")
    with plain_errors():
        recordings = recordings_of_sentences(connection, [hit.sentence_id for hit in hits if hit.audio])
    for audio_file, recording, sound in recordings:
        check_recording(Path(audio_file), Fingerprint(recording, sound) if recording else None)
    folder.mkdir(parents=True, exist_ok=True)
    for audio, clips in by_audio.items():
        write_clips(audio, clips)
    return paths


def _clip_name(hit: Hit) -> str:
    """Name a clip. The sentence and position make the name unique, and the rest makes it readable."""
    passage, words = (
        re.sub(r"[^\w-]+", "-", text).encode()[:80].decode(errors="ignore").strip("-")
        for text in (hit.passage, " ".join(piece.text for piece in hit.match))
    )
    return f"{passage}_{hit.sentence_id}_{hit.position}_{words}.wav"
