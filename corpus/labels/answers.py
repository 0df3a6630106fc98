"""Read the values of a user's column as answers to one question: does this word stand out?"""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

_YES = frozenset({"true", "yes", "y", "+", "x"})
_NO = frozenset({"false", "no", "n", "-", "0", "none"})
_TOBI_SIGNS = frozenset("HLX!^+*-%?<> 0")


class Answers(NamedTuple):
    """How strongly each value says yes, from 0 to 1. Half or more counts as a yes.

    With `marks_only`, people marked the words that stand out and left the others empty.
    """

    strengths: dict[str, float]
    marks_only: bool


def read_answers(values: Iterable[str]) -> Answers | None:
    """Interpret a column's values: yes and no, a scale of numbers, one mark, or ToBI labels. Else None."""
    distinct = set(values)
    words = {value: value.strip().lower() for value in distinct}
    if (numbers := _numbers(distinct)) and len(set(numbers.values())) > 1:
        low, high = min(numbers.values()), max(numbers.values())
        return Answers({value: (number - low) / (high - low) for value, number in numbers.items()}, False)
    if not distinct:
        return None
    if len(set(words.values()) - _NO) == 1 or set(words.values()) <= _YES | _NO:
        strengths = {value: float(word not in _NO) for value, word in words.items()}
        return Answers(strengths, all(strengths.values()))
    if any("*" in value for value in distinct) and set("".join(distinct)) <= _TOBI_SIGNS:
        return Answers({value: float("*" in value) for value in distinct}, "0" not in distinct)
    return None


def looked_at(passages: Sequence[Hashable], sentences: Sequence[int], marked: Sequence[bool]) -> list[bool]:
    """Find the words that a marker has considered: from their first marked sentence to their last.

    Each passage counts apart, and `sentences` numbers its sentences in order.
    """
    spans: dict[Hashable, tuple[int, int]] = {}
    for passage, sentence, is_marked in zip(passages, sentences, marked, strict=True):
        if is_marked:
            first, last = spans.get(passage, (sentence, sentence))
            spans[passage] = min(first, sentence), max(last, sentence)
    return [
        passage in spans and spans[passage][0] <= sentence <= spans[passage][1]
        for passage, sentence in zip(passages, sentences, strict=True)
    ]


def _numbers(values: set[str]) -> dict[str, float] | None:
    try:
        return {value: float(value) for value in values}
    except ValueError:
        return None
