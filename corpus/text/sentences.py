"""Cut text into sentences."""

import re

from corpus.text.document import Document, Sentence, Token


def split_sentences(text: str) -> Document:
    sentences: list[Sentence] = []
    tokens: list[Token] = []
    for match in re.finditer(r"([^\W_]+(?:['’-][^\W_]+)*)|\S", text):
        token = Token(match[0], match.start(), match.end(), bool(match[1]))
        tokens.append(token)
        if token.text in ".?!" and any(t.is_word for t in tokens):
            sentences.append(Sentence(tuple(tokens)))
            tokens = []
    if any(t.is_word for t in tokens):
        sentences.append(Sentence(tuple(tokens)))
    return Document(text, tuple(sentences))
