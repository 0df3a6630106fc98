"""Sentences beside their compressions, to keep-or-delete labels."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from corpus.errors import EmphoraError
from corpus.limits import COMPRESSED_SENTENCE
from corpus.records.examples import LabelledSentence, LabelledText, is_word
from corpus.text.sentences import split_sentences

# Split off as the Penn Treebank does: a compression may keep `it` and delete `'s`.
_AFFIX = re.compile(r"(^[$£€¥#](?=\d)|(?<=\w)(?:n['’]t|['’](?:s|re|ve|ll|d|m)?|%)$)", re.IGNORECASE)
_PIECE = re.compile(r"[^\W_]+|\S")
_SPELLINGS = {
    "``": '"',
    "''": '"',
    "-lrb-": "(",
    "-rrb-": ")",
    "“": '"',
    "”": '"',
    "‘": "'",
    "’": "'",
    "`": "'",
}
_SPELT = re.compile("|".join(map(re.escape, _SPELLINGS)))
# Costs: of the ways to find a compression, the one with the fewest cuts is taken.
_CUT, _NOT_HINTED, _OTHER_CASE, _ADDED_MARK = 2, 3, 1, 20


class CompressionPair(NamedTuple):
    """A sentence and its compression.

    `tokens` is set if the file gives them, and `hints` holds the indexes of tokens that are known to be kept.
    """

    place: str
    sentence: str
    compression: str
    document: str | None = None
    tokens: list[str] | None = None
    hints: Collection[int] = ()
    annotators: int = 1


def label_pairs(pairs: Sequence[CompressionPair]) -> LabelledText:
    # A file whose sentences end in " ." has been tokenised already, and its tokens are kept.
    spaced = sum(bool(re.search(r"\s[^\w\s]+$", pair.sentence.strip())) for pair in pairs) > len(pairs) / 2
    sentences, unusable = [], []
    for pair in pairs:
        tokens = pair.tokens or (pair.sentence.split() if spaced else list(tokenise(pair.sentence)))
        COMPRESSED_SENTENCE.check(max(len(tokens), len(_PIECE.findall(pair.compression))), f"{pair.place},")
        if labels := tokens and keep_labels(tokens, pair.compression, pair.hints):
            sentences.append(LabelledSentence(tokens, list(labels), pair.sentence.strip(), pair.document))
        elif cut := tokens and _cut_inside_tokens(tokens, pair.compression):
            tokens, kept = [token for token, _ in cut], [label for _, label in cut]
            sentences.append(LabelledSentence(tokens, list(kept), pair.sentence.strip(), pair.document))
        else:
            unusable.append(pair.place)
    if len(unusable) > len(sentences):
        raise EmphoraError(
            f"{unusable[0]}: the compression is not its sentence with words deleted, and most others are "
            "not either; check that sentences and compressions are in step"
        )
    return LabelledText(
        "compression", sentences, tuple(unusable), max((pair.annotators for pair in pairs), default=1)
    )


def tokenise(text: str) -> Iterator[str]:
    for number, part in enumerate(re.split(r"(``|'')", text)):
        if number % 2 or not is_word(part):
            yield from part.split()
            continue
        for sentence in split_sentences(part).sentences:
            for token in sentence.tokens:
                yield from filter(None, _AFFIX.split(token.text))


def _cut_inside_tokens(tokens: Sequence[str], compression: str) -> list[tuple[str, int]] | None:
    """Label tokens for a compression that keeps only part of one, as `7` of `7-5`, by dividing that token."""
    pieces = [_PIECE.findall(token) for token in tokens]
    flat = [piece for token in pieces for piece in token]
    if len(flat) > COMPRESSED_SENTENCE.most or (labels := keep_labels(flat, compression)) is None:
        return None
    rest = iter(labels)
    runs = (groupby([(piece, next(rest)) for piece in token], lambda each: each[1]) for token in pieces)
    return [("".join(piece for piece, _ in run), label) for token in runs for label, run in token]


def keep_labels(tokens: Sequence[str], compression: str, hints: Collection[int] = ()) -> list[int] | None:
    """1 for each token that the compression keeps; None if deleting tokens cannot give it.

    Characters are matched, not tokens, since the two sides are often spaced differently.
    """
    pieces = _PIECE.findall(_plain(compression))
    target = "".join(pieces)
    gaps = set(accumulate(map(len, pieces), initial=0))
    cased = set(re.findall(r"\w+", compression))
    # From (characters matched, whether the last token was kept) to (cost, labels as the bits of a number).
    states = _skipping_marks({(0, True): (0, 0)}, target)
    for index, token in enumerate(tokens):
        text = "".join(_plain(token).split())
        price = _NOT_HINTED * (bool(hints) and index not in hints)
        price += _OTHER_CASE * (token.isalnum() and token not in cased)
        following: _States = {}
        for (at, kept), (cost, bits) in states.items():
            if at in gaps:
                _offer(following, (at, False), (cost + _CUT * kept, bits << 1))
            if target.startswith(text, at):
                _offer(following, (at + len(text), True), (cost + price + _CUT * (not kept), bits << 1 | 1))
        states = _skipping_marks(following, target)
    ends = [value for (at, _), value in states.items() if at == len(target)]
    return [int(bit) for bit in format(min(ends)[1], f"0{len(tokens)}b")] if ends else None


_States = dict[tuple[int, bool], tuple[int, int]]


def _offer(states: _States, state: tuple[int, bool], value: tuple[int, int]) -> None:
    if state not in states or value < states[state]:
        states[state] = value


def _skipping_marks(states: _States, target: str) -> _States:
    """Let the match skip punctuation that only the compression has, such as a closing full stop."""
    for at, kept in sorted(states):
        (cost, bits), is_new = states[at, kept], True
        # A state that is already there has its own turn to come.
        while is_new and at < len(target) and not target[at].isalnum():
            at, cost = at + 1, cost + _ADDED_MARK
            is_new = (at, kept) not in states
            _offer(states, (at, kept), (cost, bits))
    return states


def _plain(text: str) -> str:
    return _SPELT.sub(lambda found: _SPELLINGS[found[0]], text.lower())
