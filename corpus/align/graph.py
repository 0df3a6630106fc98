"""The network of phones through which some words of the text can be spoken.

Each word has a pause node, then its *heads* (first phones) for use after that pause, then its heads for use
straight after the word before, then the rest of each reading. A last phone comes twice too: before the
next word, and before a pause. So the successors of any node lie side by side.
"""

from typing import NamedTuple

import numpy as np

from corpus.align.script import Script
from corpus.align.sphinx.model import LAST, SILENCE, STATES
from corpus.support.compiled import Ints, compiled, kernel

# Columns of a node, after its senones. `SLOT` is -1 for a pause. `RESUME` is the word that is due once the
# node is left, or -1 inside a word.
PHONE, SLOT, WORD, RESUME, NEXT, NEXT_COUNT = range(STATES, STATES + 6)


class Graph(NamedTuple):
    nodes: Ints  # [node, column]
    words: Ints
    pauses: Ints  # for each of `words`: the node of the pause before it, which its heads follow
    head_counts: Ints  # heads of each of the two kinds


@compiled
def build_graph(script: Script, triphones: Ints, words: Ints) -> Graph:
    """Build the graph for `words`, which are ascending indexes into the text, and need not be adjacent.

    The index past the end of the text stands for a closing pause.
    """
    pauses, head_counts = np.zeros(len(words) + 1, np.int32), np.zeros(len(words) + 1, np.int32)
    for index in range(len(words)):
        size = 1
        for reading in _readings(script, words[index]):
            first, last = script.first_slot[reading], script.first_slot[reading + 1] - 1
            head_counts[index] += 1 + (first == last)
            for slot in range(first + 1, last + 1):
                size += _width(script, slot, last)
        pauses[index + 1] = pauses[index] + size + 2 * head_counts[index]

    graph = Graph(np.empty((pauses[-1], NEXT_COUNT + 1), np.int32), words, pauses, head_counts)
    for index in range(len(words)):
        word, head = words[index], pauses[index] + 1
        _set(graph.nodes[head - 1], SILENCE, -1, word, word, head, head_counts[index])
        free = head + 2 * head_counts[index]
        for reading in _readings(script, word):
            head, free = _add_reading(graph, script, triphones, index, reading, head, free)
    return graph


@kernel
def _add_reading(
    graph: Graph, script: Script, triphones: Ints, index: int, reading: int, head: int, free: int
) -> tuple[int, int]:
    """Write the reading's first phone at `head` and the rest from `free` on. Gives the next of each."""
    word, phones = graph.words[index], script.phones
    first, last = script.first_slot[reading], script.first_slot[reading + 1] - 1
    # The neighbours' readings are not chosen yet: their likeliest give the contexts.
    before, after = SILENCE, SILENCE
    if word > 0:
        before = phones[script.first_slot[script.first_reading[word - 1] + 1] - 1]
    if word + 1 < len(script.first_reading):
        after = phones[script.first_slot[script.first_reading[word + 1]]]
    continues = index + 1 < len(graph.words) and graph.words[index + 1] == word + 1
    next_pause, next_heads = graph.pauses[index + 1], graph.head_counts[index + 1]

    for slot in range(first, last + 1):
        endings = 1 + (slot == last)
        if slot == first:
            at, head = head, head + endings
        else:
            at, free = free, free + _width(script, slot, last)
            if script.places[slot - 1] & LAST:
                # A reading of several words, such as a number, may pause between them.
                _set(graph.nodes[at], SILENCE, -1, word, -1, at + 1, endings)
                at += 1
        for fluent in range(1 + (slot == first)):
            left = phones[slot - 1] if slot > first else before if fluent else SILENCE
            for pausing in range(endings):
                if slot < last:
                    right, following, count = phones[slot + 1], free, _width(script, slot + 1, last)
                elif pausing:
                    right, following, count = SILENCE, next_pause, 1 if continues else 0
                else:
                    right, following, count = after, next_pause + 1 + next_heads, continues * next_heads
                node = graph.nodes[at + fluent * graph.head_counts[index] + pausing]
                _set(node, phones[slot], slot, word, word + 1 if slot == last else -1, following, count)
                for state in range(STATES):
                    node[state] = triphones[script.places[slot], phones[slot], left, right, state]
    return head, free


@kernel
def _readings(script: Script, word: int) -> range:
    first, count = 0, 0
    if word < len(script.first_reading):
        first, count = script.first_reading[word], script.reading_count[word]
    return range(first, first + count)


@kernel
def _width(script: Script, slot: int, last: int) -> int:
    """How many nodes a slot takes that is not its reading's first."""
    return 1 + (slot == last) + (1 if script.places[slot - 1] & LAST else 0)


@kernel
def _set(node: Ints, phone: int, slot: int, word: int, resume: int, following: int, count: int) -> None:
    node[PHONE], node[SLOT], node[WORD], node[RESUME] = phone, slot, word, resume
    node[NEXT], node[NEXT_COUNT] = following, count
