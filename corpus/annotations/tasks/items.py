"""Find a task's sentence in the text as it is now, and give an annotator only its print and its times."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from corpus.annotations.corrections.anchors import word_map
from corpus.browse.excerpts import ShownSentence, read_sentences
from corpus.db.connection import Connection
from corpus.db.runs import digest_of
from corpus.db.tasks import StoredItem, read_shown_wording
from corpus.db.wordings import read_wording


class BlindToken(NamedTuple):
    """A word or a mark, after its `space`. A mark has no position, and an unspoken word no times."""

    space: str
    text: str
    position: int | None = None
    start_s: float | None = None
    end_s: float | None = None
    asked: bool = False


@dataclass(frozen=True)
class TaskItem:
    """A sentence as one annotator sees it, with nothing that the labeller or another author has said.

    `marks` has that annotator's own values by position, and `value` their value for the whole sentence.
    `version` changes with either, and with the text.
    """

    number: int
    passage_id: int
    sentence_id: int
    tokens: list[BlindToken]
    answered: bool
    marks: Mapping[int, str]
    value: str | None

    @property
    def version(self) -> str:
        """What `answer` takes as `seen`."""
        words = [(each.text, each.position) for each in self.tokens]
        return digest_of([words, self.answered, sorted(self.marks.items()), self.value])[:16]


class Relocated(NamedTuple):
    """An item's sentence, which another reading of the text may have cut into several."""

    sentences: list[ShownSentence]
    asked: set[int]

    @property
    def positions(self) -> range:
        return range(self.sentences[0].words[0].position, self.sentences[-1].words[-1].position + 1)

    def tokens(self) -> list[BlindToken]:
        tokens: list[BlindToken] = []
        for sentence in self.sentences:
            for index, (space, text, number) in enumerate(sentence.pieces):
                token = BlindToken(" " if tokens and not index else space, text)
                if number is not None:
                    word = sentence.words[number]
                    token = BlindToken(
                        token.space,
                        text,
                        word.position,
                        word.start_s,
                        word.end_s,
                        word.position in self.asked,
                    )
                tokens.append(token)
        return tokens


def relocate(connection: Connection, item: StoredItem) -> Relocated | None:
    """Return None if the corpus no longer has the sentence, or none of the words in question is spoken."""
    asked = item.asked
    sentences = list(read_sentences(connection, [item.sentence_id or 0]).values())
    if not sentences:
        if not (wording := read_shown_wording(connection, item.passage_id)):
            return None
        mapping = word_map(read_wording(connection, item.wording_id), wording)
        if not (remains := mapping.remains(range(item.first_word - 1, item.last_word))):
            return None
        query = "select distinct sentence_id from words where passage_id = %s and position between %s and %s"
        rows = connection.execute(query, [item.passage_id, remains[0] + 1, remains[-1] + 1])
        sentences = list(read_sentences(connection, [each for (each,) in rows]).values())
        if asked:
            found = (mapping.find(range(position - 1, position)) for position in asked)
            asked = [index + 1 for each in found if each for index in each.inside]
    spoken = {word.position for each in sentences for word in each.words if word.start_s is not None}
    spoken &= spoken if asked is None else set(asked)
    return Relocated(sentences, spoken) if spoken else None
