"""Give a sentence's tokens back as they are printed."""

from collections.abc import Sequence
from itertools import pairwise

from corpus.records.document import Sentence, Token


def one_line(tokens: Sequence[Token], text: str) -> str:
    """Join the tokens as they are spaced in print, without what else lies between them: underscores, say."""
    parts = [tokens[0].text]
    for before, token in pairwise(tokens):
        gap = text[before.end : token.start]
        spaced = gap.strip("_*") or (gap and before.is_word and token.is_word)
        parts.append(f" {token.text}" if spaced else token.text)
    return "".join(parts)


def following_punctuation(sentence: Sentence) -> list[str]:
    """List the punctuation that follows each word of a sentence."""
    marks: list[str] = []
    for token in sentence.tokens:
        if token.is_word:
            marks.append("")
        elif marks:
            marks[-1] += token.text
    return marks
