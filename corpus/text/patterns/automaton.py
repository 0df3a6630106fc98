"""A pattern as a position automaton (Glushkov's): a state for each word in it, and no empty moves."""

from dataclasses import dataclass, field
from typing import NamedTuple

from corpus.errors import UsageError
from corpus.limits import PATTERN_MOVES, PATTERN_WORDS
from corpus.text.patterns.parser import Choice, Condition, Node, Repeat


@dataclass
class Automaton:
    """States count from 1, as SQL's arrays do. State n takes a word that meets `conditions[n - 1]`."""

    conditions: list[Condition] = field(default_factory=list)
    moves: set[tuple[int, int]] = field(default_factory=set)
    firsts: frozenset[int] = frozenset()
    lasts: frozenset[int] = frozenset()


class _Part(NamedTuple):
    firsts: frozenset[int] = frozenset()
    lasts: frozenset[int] = frozenset()
    optional: bool = True


def build(node: Node) -> Automaton:
    automaton = Automaton()
    automaton.firsts, automaton.lasts, _ = _add(automaton, node)
    return automaton


def _add(automaton: Automaton, node: Node) -> _Part:
    if isinstance(node, Repeat):
        return _add_repeat(automaton, node)
    if isinstance(node, Choice):
        whole = _Part(optional=False)
        for sequence in node.sequences:
            part = _Part()
            for item in sequence:
                part = _then(automaton, part, _add(automaton, item))
            whole = _Part(
                whole.firsts | part.firsts, whole.lasts | part.lasts, whole.optional or part.optional
            )
        return whole
    automaton.conditions.append(node)
    _check_size(automaton)
    state = frozenset([len(automaton.conditions)])
    return _Part(state, state, False)


def _add_repeat(automaton: Automaton, repeat: Repeat) -> _Part:
    copies = [_add(automaton, repeat.node) for _ in range(repeat.most or max(repeat.least, 1))]
    if repeat.most is None:
        _then(automaton, copies[-1], copies[-1])
    # From the end, as x(x(x)?)?: written x?x?x?, each copy would need a move to every later one.
    rest = _Part()
    for index in reversed(range(len(copies))):
        rest = _then(automaton, copies[index], rest)
        rest = rest._replace(optional=rest.optional or index >= repeat.least)
    return rest


def _then(automaton: Automaton, before: _Part, after: _Part) -> _Part:
    automaton.moves.update((last, first) for last in before.lasts for first in after.firsts)
    _check_size(automaton)
    return _Part(
        before.firsts | after.firsts if before.optional else before.firsts,
        before.lasts | after.lasts if after.optional else after.lasts,
        before.optional and after.optional,
    )


def _check_size(automaton: Automaton) -> None:
    PATTERN_WORDS.check(len(automaton.conditions), "the pattern", UsageError)
    PATTERN_MOVES.check(len(automaton.moves), "the pattern", UsageError)
