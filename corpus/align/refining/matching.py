"""Find a person's phones among the aligner's, whatever phone set and pronunciations either has."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from corpus.align.refining.edges import SAME_S, Edges
from corpus.records.timing import Phone
from corpus.support.compiled import Doubles
from corpus.text.manners import BroadManner, broad_manner, find_ipa
from corpus.text.phones import bare_phone

# Two phones are the same one if their starts and ends are this near in all, and nearer than any others.
NEAR_S = 0.15
OTHER_MANNER_S = 0.06  # counts as so much distance
MOST_DIFFERENT = 1 / 3
_RIVALS = np.arange(-3, 3)


def match_phones(edges: Edges, phones: Sequence[Phone]) -> Doubles:
    """Return the time that the phones, which are in order, give each edge, or NaN.

    A boundary has one only if both sides of it are found, with nothing else between them.
    """
    given = np.full(len(edges.times), np.nan)
    ipa = find_ipa({each.symbol for each in phones})
    phones = _with_closures([Phone(ipa[symbol], *span) for symbol, *span in phones if bare_phone(symbol)])
    if not phones or not len(given):
        return given
    manners = np.array([broad_manner(each.symbol) for each in phones])
    theirs, ours = np.array([each[1:] for each in phones]), edges.times.reshape(-1, 2)
    rivals = (np.searchsorted(theirs[:, 0], ours[:, 0])[:, None] + _RIVALS).clip(0, len(phones) - 1)
    differs = (manners[rivals] != edges.manners[:, None]) & (manners[rivals] != BroadManner.UNKNOWN)
    costs = abs(theirs[rivals] - ours[:, None]).sum(axis=2) + OTHER_MANNER_S * differs
    best, cost = rivals[np.arange(len(ours)), costs.argmin(axis=1)], costs.min(axis=1)
    least = np.full(len(phones), NEAR_S)
    np.minimum.at(least, best, cost)
    found = (cost == least[best]) & (edges.manners != BroadManner.UNKNOWN)
    # The phones of another recording lie near ours too, but seldom have the same manners.
    if (
        found.any()
        and differs[np.arange(len(ours)), costs.argmin(axis=1)][cost < NEAR_S].mean() > MOST_DIFFERENT
    ):
        return given

    left, right = edges.firsts // 2, edges.lasts // 2
    touches = np.concatenate([[False], theirs[1:, 0] - theirs[:-1, 1] < SAME_S, [False]])
    at_pause = ~touches[best[left] + edges.firsts % 2]
    taken = found[left] & found[right] & np.where(left == right, at_pause, best[right] == best[left] + 1)
    # A silence inside a word, such as before a nasal after [s], is no boundary of ours.
    taken &= edges.outer[edges.firsts] | ~at_pause
    for side in (edges.firsts[taken], edges.lasts[taken]):
        given[side] = theirs[best[side // 2], side % 2]
    return given


def _with_closures(phones: list[Phone]) -> list[Phone]:
    """Join each closure that is labelled apart, such as TIMIT's `tcl`, with its release."""
    joined = phones[:1]
    for before, phone in pairwise(phones):
        if before.symbol == f"{phone.symbol[:1]}\u031a" and phone.start_s - before.end_s < SAME_S:
            joined[-1] = phone._replace(start_s=before.start_s)
        else:
            joined.append(phone)
    return joined
