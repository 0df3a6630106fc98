"""A passage's words as the views show them now, and the anchors that annotations get on them."""

import re
import unicodedata
from collections import defaultdict
from functools import cached_property

from corpus.annotations.attached.claims import NoMatchError
from corpus.annotations.attached.timeline import SpeechStretch, Timeline
from corpus.annotations.corrections.anchors import WordMap
from corpus.db.annotations import Anchor, Subject, read_shown_words
from corpus.db.connection import Connection
from corpus.db.wordings import ensure_wording, read_wording


class PassageWords:
    """Needs the write lock, since it stores the wording that anchors refer to."""

    def __init__(self, connection: Connection, passage_id: int) -> None:
        self._connection, self.passage_id = connection, passage_id
        self.words = read_shown_words(connection, passage_id)
        self.wording = tuple(word.lowercase for word in self.words)
        self.wording_id = ensure_wording(connection, self.wording)
        self._wordings = {self.wording_id: self.wording}
        self._maps: dict[int, WordMap] = {}
        self._sentence_ids = list(dict.fromkeys(word.sentence_id for word in self.words))

    @cached_property
    def spoken(self) -> list[SpeechStretch]:
        return [
            SpeechStretch(word.start_s, word.end_s, word.speaker, (position,))
            for position, word in enumerate(self.words, 1)
            if word.start_s is not None and word.end_s is not None
        ]

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self.spoken)

    @cached_property
    def sentences(self) -> dict[int, list[int]]:
        """The positions of each sentence's words, by its id, in the order of the text."""
        positions = defaultdict(list)
        for position, word in enumerate(self.words, 1):
            positions[word.sentence_id].append(position)
        return dict(positions)

    @cached_property
    def occurrences(self) -> dict[str, list[int]]:
        """The positions of each word, by its `letters`."""
        positions = defaultdict(list)
        for position, word in enumerate(self.wording, 1):
            positions[letters(word)].append(position)
        return dict(positions)

    def word(self, position: int, expected: str = "", wording_id: int | None = None) -> Subject:
        """Anchor the word at a position, which may count the words of an earlier wording of the passage."""
        wording_id, now = wording_id or self.wording_id, position
        word = self.check(position, expected, wording_id)
        if wording_id != self.wording_id:
            if wording_id not in self._maps:
                self._maps[wording_id] = WordMap(self._wordings[wording_id], self.wording)
            found = self._maps[wording_id].find(range(position - 1, position))
            if not (found and found.inside):
                raise NoMatchError(f"the text no longer has the word {word!r}")
            now = found.inside[0] + 1
        return Subject(self.passage_id, now, None, Anchor(wording_id, position, position))

    def check(self, position: int, expected: str, wording_id: int) -> str:
        """Return the word at a position of a wording, which must be the `expected` one if any is."""
        if wording_id not in self._wordings:
            self._wordings[wording_id] = read_wording(self._connection, wording_id)
        wording = self._wordings[wording_id]
        if position > len(wording):
            raise NoMatchError(f"there is no word {position}, since the passage has {len(wording):,}")
        if expected and letters(expected) != letters(wording[position - 1]):
            raise NoMatchError(f"word {position} is {wording[position - 1]!r}, not {expected!r}")
        return wording[position - 1]

    def has(self, position: int, expected: str, wording_id: int) -> bool:
        """Tell whether `check` accepts the position."""
        try:
            self.check(position, expected, wording_id)
        except NoMatchError:
            return False
        return True

    def numbered_sentence(self, number: int) -> Subject:
        if number > len(self._sentence_ids):
            raise NoMatchError(
                f"there is no sentence {number}, since the passage has {len(self.sentences):,}"
            )
        return self.sentence(self._sentence_ids[number - 1])

    def sentence(self, sentence_id: int) -> Subject:
        if not (positions := self.sentences.get(sentence_id)):
            raise NoMatchError(f"the passage has no sentence with the id {sentence_id}")
        anchor = Anchor(self.wording_id, positions[0], positions[-1])
        return Subject(self.passage_id, positions[0], None, anchor)


def letters(word: str) -> str:
    """Return what is compared of a word: its letters and digits, whatever their case."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", word).casefold()) or word
