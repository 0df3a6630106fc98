"""How far the authors of an attached column agree, and how far each label run agrees with them."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple

from corpus.db.comparing import read_automatic_labels
from corpus.db.connection import Connection, reading, show_run
from corpus.errors import EmphoraError
from corpus.labels.agreement import area_under_curve, cohen_kappa, fleiss_kappa
from corpus.labels.answers import Answers, looked_at, read_answers
from corpus.records.rows import Rows

_UNMARKED = ""
_VALUES = """
    select book, passage, position, word, speaker, sentence_id, passage_id, author, value, attached_to
    from annotations where name = %s and state = 'applied'
"""
_RUNS = "select name, parameters->>'learn_from' from runs where kind = 'label' order by run_id"
_WORDS = """
    select book, passage, position, word, speaker, sentence_id, passage_id from words
    where passage_id = any(%b::int[]) and start_s is not null
"""


class Comparison(NamedTuple):
    """Two raters on the items that both have rated, or all authors on the items that two or more have.

    `agreement` is the share of equal answers. `auc` is that of a run's prominence, or else of its level.
    `in_sample` marks a run that learnt from this very column, and whose figures therefore flatter it.
    """

    statistic: str
    rater: str
    against: str | None
    items: int
    agreement: float | None
    kappa: float | None
    auc: float | None = None
    in_sample: bool = False


class Item(NamedTuple):
    """What was rated: a word, or with some fields empty, a sentence, passage, speaker or word type."""

    book: str | None
    passage: str | None
    position: int | None
    word: str | None
    speaker: str | None
    sentence_id: int | None
    passage_id: int | None


@dataclass(frozen=True)
class Agreement:
    """Agreement on one column, among its `authors` and between them and the label runs.

    `disputed` has each author's value for the items on which they differ. `by_run` is empty unless the column
    says of words whether they stand out.
    """

    authors: list[str]
    among_authors: list[Comparison]
    by_run: list[Comparison]
    disputed: dict[Item, dict[str, str]]

    def rows(self) -> Rows:
        """Return a row per comparison."""
        return Rows(Comparison._fields, [*self.among_authors, *self.by_run])

    def disagreements(self) -> Rows:
        """Return a row per disputed item and author."""
        rows = [(*item, *given) for item, values in self.disputed.items() for given in sorted(values.items())]
        return Rows((*Item._fields, "author", "value"), rows)


def measure_agreement(connection: Connection, column: str) -> Agreement:
    with reading(connection):
        ratings, answers = _read_ratings(connection, column)
        if not ratings:
            names = ", ".join(
                row[0] for row in connection.execute("select distinct name from annotations order by 1")
            )
            remedy = f"choose from: {names}" if names else "attach some with `emphora annotate`"
            raise EmphoraError(f"nothing in the corpus has a value of {column!r}; {remedy}")
        by_run = [
            each._replace(in_sample=teacher == column)
            for run, teacher in connection.execute(_RUNS).fetchall()
            if answers
            for each in _compare_run(connection, run, column, answers)
        ]
    return replace(compare_authors(ratings), by_run=by_run)


def compare_authors(ratings: Mapping[Item, dict[str, str]]) -> Agreement:
    """Compare the authors with one another, given each item's values by author."""
    authors = sorted({author for values in ratings.values() for author in values})
    shared = {item: values for item, values in ratings.items() if len(values) > 1}
    among = []
    for a, b in combinations(authors, 2):
        if pairs := Counter((each[a], each[b]) for each in shared.values() if a in each and b in each):
            among.append(_cohen(a, b, pairs))
    if shared:
        equal, kappa = map(_rounded, fleiss_kappa(list(each.values()) for each in shared.values()))
        among.append(Comparison("Fleiss", "all authors", None, len(shared), equal, kappa))
    disputed = [(item, values) for item, values in shared.items() if len(set(values.values())) > 1]
    disputed.sort(key=lambda each: [(field is None, field) for field in each[0]])
    return Agreement(authors, among, [], dict(disputed))


def _read_ratings(connection: Connection, column: str) -> tuple[dict[Item, dict[str, str]], Answers | None]:
    """Read each item's values by author and, for a column of words, what they say of emphasis."""
    ratings: defaultdict[Item, dict[str, str]] = defaultdict(dict)
    unit = None
    for *item, author, value, unit in connection.execute(_VALUES, [column]):  # noqa: B007 (all have one unit)
        ratings[Item(*item)][author] = value
    values = (value for each in ratings.values() for value in each.values())
    answers = read_answers(values) if unit == "word" else None
    if answers and answers.marks_only:
        passages = list({item.passage_id for item in ratings})
        words = list(map(Item._make, connection.execute(_WORDS, [passages])))
        for author in {author for each in ratings.values() for author in each}:
            marked = [author in ratings.get(word, ()) for word in words]
            seen = looked_at(
                [word.passage_id for word in words], [word.sentence_id or 0 for word in words], marked
            )
            for word in (word for word, is_seen in zip(words, seen, strict=True) if is_seen):
                ratings[word].setdefault(author, _UNMARKED)
        answers.strengths[_UNMARKED] = 0
    return ratings, answers


def _compare_run(connection: Connection, run: str, column: str, answers: Answers) -> list[Comparison]:
    """Compare a run's labels, without corrections, with each author's answers and with the majority's."""
    show_run(connection, run)  # its alignments may number the words in another way
    ratings, _ = _read_ratings(connection, column)
    labels = read_automatic_labels(connection, list({item.passage_id or 0 for item in ratings}))
    votes = [
        (label, {author: answers.strengths.get(value, 0) >= 0.5 for author, value in values.items()})
        for item, values in ratings.items()
        if (label := labels.get((item.passage_id or 0, item.position or 0)))
    ]
    authors = sorted({author for _, said in votes for author in said})
    panels = [
        (author, [(label, said[author]) for label, said in votes if author in said]) for author in authors
    ]
    if len(authors) > 1:
        margins = [(label, 2 * sum(said.values()) - len(said)) for label, said in votes]
        panels.append(("the majority", [(label, margin > 0) for label, margin in margins if margin]))
    return [
        _cohen(run, against, Counter((emphatic, yes) for (emphatic, _), yes in rated))._replace(
            auc=_rounded(area_under_curve([yes for _, yes in rated], [score for (_, score), _ in rated]))
        )
        for against, rated in panels
        if rated
    ]


def _cohen(rater: str, against: str, pairs: Mapping[tuple[Any, Any], int]) -> Comparison:
    items, equal = sum(pairs.values()), sum(count for (a, b), count in pairs.items() if a == b)
    return Comparison("Cohen", rater, against, items, _rounded(equal / items), _rounded(cohen_kappa(pairs)))


def _rounded(figure: float | None) -> float | None:
    return figure and round(figure, 4)
