"""The network of phones through which some words of the text can be spoken.

Each word has a pause node, then its *heads* (first phones) for use after that pause, then its heads for use
straight after the word before, then the rest of each reading. A last phone comes twice too: before the
next word, and before a pause. So the successors of any node lie side by side.
"""

from typing import NamedTuple

import numpy as np

from corpus.align.compiled import Ints, compiled
from corpus.align.model import LAST, SILENCE, STATES
from corpus.align.script import Script

# Columns of a node, after its senones. `RESUME` is the word that is due once the node is left, or -1
# inside a word; `SLOT` is -1 for a pause.
PHONE, SLOT, WORD, RESUME, NEXT, NEXT_COUNT = range(STATES, STATES + 6)


class Graph(NamedTuple):
    nodes: Ints  # [node, column]
    words: Ints
    pauses: Ints  # by word: the node of the pause before it, which its heads follow
    head_counts: Ints  # by word: heads of each of the two kinds


@compiled
def build_graph(script: Script, triphones: Ints, words: Ints) -> Graph:
    """`words` ascend, with gaps or without. The one past the end of the text is a closing pause."""
    word_count = len(script.first_reading)
    pauses, head_counts = np.zeros(len(words) + 1, np.int32), np.zeros(len(words) + 1, np.int32)
    for index, word in enumerate(words):
        body = 0
        if word < word_count:
            for reading in range(
                script.first_reading[word], script.first_reading[word] + script.reading_count[word]
            ):
                first, last = script.first_slot[reading], script.first_slot[reading + 1] - 1
                head_counts[index] += 2 if first == last else 1
                for slot in range(first + 1, last + 1):
                    body += _width(script, slot, last)
        pauses[index + 1] = pauses[index] + 1 + 2 * head_counts[index] + body

    nodes = np.empty((pauses[-1], NEXT_COUNT + 1), np.int32)
    for index, word in enumerate(words):
        pause, heads = pauses[index], head_counts[index]
        _set_pause(nodes, pause, word, word, pause + 1, heads)
        if word == word_count:
            continue
        before = script.phones[script.first_slot[script.first_reading[word - 1] + 1] - 1] if word else SILENCE
        after = (
            script.phones[script.first_slot[script.first_reading[word + 1]]]
            if word + 1 < word_count
            else SILENCE
        )
        continues = index + 1 < len(words) and words[index + 1] == word + 1
        next_pause, next_heads = pauses[index + 1], head_counts[index + 1]
        head, free = pause + 1, pause + 1 + 2 * heads
        for reading in range(
            script.first_reading[word], script.first_reading[word] + script.reading_count[word]
        ):
            first, last = script.first_slot[reading], script.first_slot[reading + 1] - 1
            for slot in range(first, last + 1):
                if slot > first:
                    at, free = free, free + _width(script, slot, last)
                    if script.places[slot - 1] & LAST:
                        # A reading of several words, such as a number, may pause between them.
                        _set_pause(nodes, at, word, -1, at + 1, 2 if slot == last else 1)
                        at += 1
                else:
                    at, head = head, head + (2 if slot == last else 1)
                for fluent in range(2 if slot == first else 1):
                    left = script.phones[slot - 1] if slot > first else before if fluent else SILENCE
                    for pausing in range(2 if slot == last else 1):
                        right = script.phones[slot + 1] if slot < last else SILENCE if pausing else after
                        node = nodes[at + fluent * heads + pausing]
                        for state in range(STATES):
                            node[state] = triphones[
                                script.places[slot], script.phones[slot], left, right, state
                            ]
                        node[PHONE], node[SLOT], node[WORD] = script.phones[slot], slot, word
                        node[RESUME] = word + 1 if slot == last else -1
                        if slot < last:
                            node[NEXT], node[NEXT_COUNT] = free, _width(script, slot + 1, last)
                        elif pausing:
                            node[NEXT], node[NEXT_COUNT] = next_pause, continues
                        else:
                            node[NEXT], node[NEXT_COUNT] = next_pause + 1 + next_heads, continues * next_heads
    return Graph(nodes, words, pauses, head_counts)


@compiled
def _width(script: Script, slot: int, last: int) -> int:
    """How many nodes a slot takes that is not its reading's first."""
    return 1 + (slot == last) + (script.places[slot - 1] & LAST != 0)


@compiled
def _set_pause(nodes: Ints, at: int, word: int, resume: int, following: int, count: int) -> None:
    node = nodes[at]
    node[PHONE], node[SLOT], node[WORD], node[RESUME] = SILENCE, -1, word, resume
    node[NEXT], node[NEXT_COUNT] = following, count
