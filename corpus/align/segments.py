"""The phones of timed words as flat arrays, whose times can be changed and put back."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from corpus.records.timing import AlignedWord, Phone, Span
from corpus.support.compiled import Doubles, Ints
from corpus.text.manners import broad_manner, find_ipa

_phone = partial(tuple.__new__, Phone)  # a named tuple's own constructor is written in Python


class FlatPhones(NamedTuple):
    """A segment for each phone, in the text's order.

    A timed word that its phones do not fill, as an imported one may be, is one segment.
    """

    words: Ints  # the index of each one's word
    manners: Ints
    starts: Doubles  # in seconds
    ends: Doubles


def segments_of(words: Sequence[AlignedWord]) -> tuple[FlatPhones, list[str]]:
    """Return the segments, and each one's sound in IPA."""
    phones = [
        () if word.start_s is None else word.phones if _is_filled(word) else (("", word.start_s, word.end_s),)
        for word in words
    ]
    symbols, starts, ends, *_ = list(zip(*chain.from_iterable(phones), strict=True)) or [(), (), ()]
    counts = list(map(len, phones))
    ipa = find_ipa(set(symbols))
    manners = {symbol: int(broad_manner(sound)) for symbol, sound in ipa.items()}
    return FlatPhones(
        np.arange(len(words), dtype=np.int32).repeat(counts),
        np.fromiter(map(manners.__getitem__, symbols), np.int32, len(symbols)),
        np.array(starts, float),
        np.array(ends, float),
    ), list(map(ipa.__getitem__, symbols))


def retimed(words: Sequence[AlignedWord], starts: Doubles, ends: Doubles) -> list[AlignedWord]:
    """Give words new times for their segments."""
    times = zip(starts.tolist(), ends.tolist(), strict=True)
    result = []
    for word in words:
        if _is_filled(word):
            phones = tuple([_phone((phone[0], *next(times))) for phone in word.phones])
            word = word._replace(start_s=phones[0].start_s, end_s=phones[-1].end_s, phones=phones)
        elif word.start_s is not None:
            start_s, end_s = next(times)
            word = word._replace(start_s=start_s, end_s=end_s)
        result.append(word)
    return result


def _is_filled(word: AlignedWord) -> bool:
    return bool(word.phones) and word.phones[0][1] == word.start_s and word.phones[-1][2] == word.end_s


def clear_of_words(spans: Sequence[Span], starts: Doubles, ends: Doubles) -> list[Span]:
    """Trim unmatched speech where the segments beside it have grown into it."""
    kept = []
    starts, ends = np.sort(starts), np.sort(ends)
    for start_s, end_s in spans:
        middle_s = (start_s + end_s) / 2
        before, after = np.searchsorted(ends, middle_s), np.searchsorted(starts, middle_s)
        start_s = max([start_s, *ends[:before][-1:].tolist()])
        kept.append(Span(start_s, min([end_s, *starts[after:][:1].tolist()])))
    return [span for span in kept if span.start_s < span.end_s]
