"""Make a task, hand out its sentences, store the answers, and compare them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from corpus.annotations.agreement import Agreement, Item, compare_authors
from corpus.annotations.attached.editing import check_column, checked_value, store_edit
from corpus.annotations.attached.words import PassageWords
from corpus.annotations.authors import author_name
from corpus.annotations.tasks.choosing import ChosenSentence, Draw, draw_sentences
from corpus.annotations.tasks.items import Relocated, TaskItem, relocate
from corpus.db import tasks as stored
from corpus.db.annotations import Given, HeldValue, read_placed_values
from corpus.db.attached_columns import attached_columns
from corpus.db.connection import Connection, reading, writing
from corpus.db.tasks import StoredItem, StoredTask
from corpus.db.wordings import delete_unused_wordings, ensure_wording
from corpus.errors import EmphoraError, UsageError
from corpus.limits import ANNOTATION, TASK_CHOICES, TASK_SENTENCES
from corpus.records.rows import Rows
from corpus.search import Search

_QUESTIONS = {
    "word": "Which words stand out?",
    "sentence": "Does the speaker stress anything in this sentence?",
    "aligner": "Which of these words are cut wrongly, or are not what you hear?",
}


class Headway(NamedTuple):
    """An annotator's way through a task: the numbers of all its sentences, and of those answered."""

    numbers: list[int]
    answered: set[int]


class AnnotationTask:
    """A question about some sentences. Each author's answers are their values of the column `name`.

    `unit` is "word" or "sentence". A word that is not marked with one of the `choices` gets `unmarked`.
    `selections` says how the sentences were chosen.
    """

    def __init__(self, connection: Connection, task: StoredTask) -> None:
        self._connection, self._task = connection, task
        self.name, self.unit, self.question = task.name, task.unit, task.question
        self.choices, self.selections, self.size = task.choices, task.selections, task.size
        self.unmarked = _unmarked(task.choices)

    def item(self, number: int, *, author: str | None = None) -> TaskItem | None:
        """Return a sentence, counted from 1, as this author sees it, or None if the corpus has lost it."""
        with reading(self._connection):
            return self._look(number, author_name(author))[0]

    def next(self, *, author: str | None = None, after: int = 0) -> TaskItem | None:
        """Return the author's first unanswered sentence after a number, or else before it, or else None."""
        with reading(self._connection):
            numbers, answered = self.headway(author=author)
            due = sorted(set(numbers) - answered, key=lambda number: (number <= after, number))
            return next(filter(None, (self.item(number, author=author) for number in due)), None)

    def headway(self, *, author: str | None = None) -> Headway:
        """Return the numbers of the task's sentences, and of those that the author has answered."""
        with reading(self._connection):
            answered = stored.read_answered(self._connection, self._task).get(author_name(author), set())
            return Headway(stored.read_item_numbers(self._connection, self._task.id), answered)

    def answer(
        self,
        number: int,
        answer: Mapping[int, str] | str,
        *,
        author: str | None = None,
        seen: str | None = None,
    ) -> None:
        """Store an answer in place of the author's earlier one: a choice, or for words, choices by position.

        `{}` means nothing to mark. With `seen`, refuse unless the item still has that `version`.
        """
        connection, author = self._connection, author_name(author)
        with writing(connection):
            check_column(connection, self.name, self.unit)
            item, place, own = self._look(number, author)
            if item is None or place is None:
                raise EmphoraError(
                    f"the corpus no longer has sentence {number} of {self.name}; go to the next"
                )
            if seen not in (None, item.version):
                raise EmphoraError(
                    f"sentence {number} or {author}'s answer was changed elsewhere; nothing was saved"
                )
            values = self._values(answer, place)
            earlier = stored.answer_ids(connection, self.name, author, number)
            if earlier and values == {each.position: each.value for each in own}:
                return
            words = PassageWords(connection, item.passage_id)
            new = [
                Given(
                    words.word(at)
                    if self.unit == "word"
                    else words.sentence(words.words[at - 1].sentence_id),
                    *(value, stored.SOURCE, str(number)),
                )
                for at, value in values.items()
            ]
            store_edit(connection, author, self.name, self.unit, new, [*earlier, *(each.id for each in own)])

    def progress(self) -> Rows:
        """Return a row per author, with the number of sentences answered and left."""
        with reading(self._connection):
            answered = stored.read_answered(self._connection, self._task)
        rows = [(author, len(done), self.size - len(done)) for author, done in answered.items()]
        return Rows(("author", "answered", "left"), rows)

    def agreement(self) -> Agreement:
        """Compare the authors' answers. `Corpus.agreement` compares the label runs with them too."""
        ratings: defaultdict[Item, dict[str, str]] = defaultdict(dict)
        with reading(self._connection):
            answers = stored.read_task_answers(self._connection, self.name)
            query = "select passage_id, book, passage from passages where passage_id = any(%b::int[])"
            rows = self._connection.execute(query, [list({each.passage_id for each in answers})])
            names = {passage_id: (book, passage) for passage_id, book, passage in rows}
        for passage_id, sentence_id, position, word, author, value in answers:
            book, passage = names[passage_id]
            is_word = self.unit == "word"
            item = Item(
                book,
                passage,
                position if is_word else None,
                word if is_word else None,
                None,
                sentence_id,
                passage_id,
            )
            ratings[item][author] = value
        return compare_authors(ratings)

    def add(
        self,
        size: int = 100,
        *,
        search: Search | None = None,
        hits_only: bool = False,
        least_sure: str | None = None,
        seed: int = 0,
    ) -> "AnnotationTask":
        """Add sentences that the task lacks, chosen as in `Corpus.create_task`. Returns the longer task."""
        connection, draw = self._connection, Draw(size, search, hits_only, least_sure, seed)
        _check_unit(self.unit, draw)
        TASK_SENTENCES.check(self.size + size, f"with {size:,} more, {self.name}", UsageError)
        with writing(connection):
            task = find_task(connection, self.name)._task
            present = stored.read_items(connection, task.id)
            places = filter(None, (relocate(connection, each) for each in present))
            chosen = draw_sentences(connection, draw, {each.id for at in places for each in at.sentences})
            items = _anchored(connection, chosen, present[-1].number + 1 if present else 1)
            stored.write_items(connection, task.id, items, draw.describe(len(items)))
            return find_task(connection, self.name)

    def drop(self) -> None:
        """Delete the task. Its answers stay, as an attached column."""
        with writing(self._connection):
            stored.delete_task(self._connection, self._task.id)
            delete_unused_wordings(self._connection)

    def _look(self, number: int, author: str) -> tuple[TaskItem | None, Relocated | None, list[HeldValue]]:
        """Return the item, where it is, and the author's values for what it asks."""
        connection = self._connection
        if not (found := stored.read_items(connection, self._task.id, number)):
            raise EmphoraError(f"the task {self.name} has no sentence {number}")
        if not (place := relocate(connection, found[0])):
            return None, None, []
        first, positions = place.sentences[0], place.positions
        own = [
            each
            for each in read_placed_values(connection, first.passage_id, positions[0], positions[-1])
            if (each.name, each.author) == (self.name, author)
            and (self.unit == "sentence" or each.position in place.asked)
        ]
        answered = bool(stored.answer_ids(connection, self.name, author, number))
        value = own[-1].value if own and self.unit == "sentence" else None
        marks = {each.position or 0: each.value for each in own if not value and each.value != self.unmarked}
        return (
            TaskItem(number, first.passage_id, first.id, place.tokens(), answered, marks, value),
            place,
            own,
        )

    def _values(self, answer: Mapping[int, str] | str, place: Relocated) -> dict[int, str]:
        """Check an answer, and give each word in question, or each sentence's first, its value."""
        if isinstance(answer, str) != (self.unit == "sentence"):
            wanted = "one choice" if self.unit == "sentence" else "a dictionary of choices by position"
            raise UsageError(f"an answer to {self.name} is {wanted}")
        if isinstance(answer, str):
            given = values = {each.words[0].position: answer for each in place.sentences}
        else:
            given = dict(answer)
            values = dict.fromkeys(sorted(place.asked), self.unmarked) | given
            if strays := sorted(given.keys() - place.asked):
                raise UsageError(f"the word at position {strays[0]} is not one of those in question")
        if odd := [each for each in given.values() if each not in self.choices]:
            raise UsageError(f"{odd[0]!r} is not one of the choices: {', '.join(self.choices)}")
        return values


def create_task(
    connection: Connection, name: str, draw: Draw, unit: str, question: str | None, choices: Sequence[str]
) -> AnnotationTask:
    if unit not in ("word", "sentence"):
        raise UsageError("a task asks about each word or about each sentence")
    _check_unit(unit, draw)
    question = " ".join((question or "").split()) or _QUESTIONS.get(draw.least_sure or "", _QUESTIONS[unit])
    ANNOTATION.check(len(question), "the question", UsageError)
    if not question.isprintable():
        raise UsageError("the question may hold only printable characters")
    offered = _checked_choices(choices, unit)
    with writing(connection):
        if stored.read_tasks(connection, name := name if name.isprintable() else ""):
            raise EmphoraError(f"there is a task {name} already; choose another name, or add to that one")
        if name in attached_columns(connection):
            raise EmphoraError(f"a column {name} is attached already; give the task another name")
        check_column(connection, name, unit)
        stored.write_task(connection, name, unit, question, offered)
        return find_task(connection, name).add(**vars(draw))


def find_task(connection: Connection, name: str) -> AnnotationTask:
    with reading(connection):
        if name.isprintable() and (found := stored.read_tasks(connection, name)):
            return AnnotationTask(connection, found[0])
        names = ", ".join(each.name for each in stored.read_tasks(connection)) or "none"
    raise EmphoraError(f"there is no task {name!r}; the tasks are: {names}")


def list_tasks(connection: Connection) -> Rows:
    with reading(connection):
        rows = [
            (
                *(task.name, task.unit, task.question, task.size),
                {author: len(done) for author, done in stored.read_answered(connection, task).items()},
                task.created_at,
            )
            for task in stored.read_tasks(connection)
        ]
    return Rows(("name", "unit", "question", "sentences", "answered", "created_at"), rows)


def _check_unit(unit: str, draw: Draw) -> None:
    if unit == "sentence" and (draw.hits_only or draw.least_sure):
        raise UsageError("a task about hits, or about the least sure words, asks about words")


def _checked_choices(choices: Sequence[str], unit: str) -> list[str]:
    values = list(dict.fromkeys(filter(None, map(checked_value, choices))))
    TASK_CHOICES.check(len(values), "the task", UsageError)
    if unit == "sentence":
        if len(values) == 1:
            raise UsageError("a question about sentences needs at least two choices")
        return values or ["true", "false"]
    if (unmarked := _unmarked(values or ["true"])) in values:
        raise UsageError(f"{unmarked} is what a word gets that is not marked; leave it out of the choices")
    return values or ["true"]


def _unmarked(choices: Sequence[str]) -> str:
    """Flags keep their type, and 0 is read as "does not stand out" beside ratings, marks and ToBI labels."""
    return "false" if "true" in choices else "0"


def _anchored(connection: Connection, chosen: Sequence[ChosenSentence], first: int) -> list[StoredItem]:
    wordings = {
        passage_id: ensure_wording(connection, stored.read_shown_wording(connection, passage_id))
        for passage_id in dict.fromkeys(each.passage_id for each in chosen)
    }
    query = "select sentence_id, min(position), max(position) from words where sentence_id = any(%b::int[])"
    rows = connection.execute(f"{query} group by 1", [[each.sentence_id for each in chosen]], prepare=False)
    extents = {sentence_id: (low, high) for sentence_id, low, high in rows}
    return [
        StoredItem(number, passage_id, sentence_id, wordings[passage_id], *extents[sentence_id], asked)
        for number, (passage_id, sentence_id, asked) in enumerate(chosen, first)
    ]
