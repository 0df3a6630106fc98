"""Label text with a trained model, and write the result for people or for a synthesizer."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import tee
from typing import Any, NamedTuple
from xml.sax.saxutils import escape, quoteattr

from corpus.errors import UsageError
from corpus.records.examples import is_word
from corpus.text.decoding import clean
from training.tagger.inputs import Text, in_sentences
from training.tagger.model import Model

_NOT_XML = dict.fromkeys((0xFFFE, 0xFFFF))


class Labelled(NamedTuple):
    tokens: list[str]
    spaced: list[bool]
    labels: list[int]

    @property
    def record(self) -> dict[str, Any]:
        return {"tokens": self.tokens, "labels": self.labels}


@dataclass(frozen=True)
class Predictor:
    """A saved emphasis or compression model. A label of 1 means emphatic, or kept."""

    model: Model

    @property
    def task(self) -> str:
        """`emphasis` or `compression`."""
        return self.model.task

    def label_text(self, text: str) -> list[dict[str, Any]]:
        """Split text into sentences, and return the `tokens` and `labels` of each."""
        return [each.record for each in self.label(in_sentences(clean(text), self.task))]

    def label_tokens(self, sentences: Iterable[Sequence[str]]) -> list[list[int]]:
        """Return a label for each token of each sentence."""
        given = list(sentences)
        if any(isinstance(tokens, str) for tokens in given):
            raise UsageError('give a list of tokens for each sentence, as in [["It", "rains", "."]]')
        return [each.labels for each in self.label(Text(list(tokens), []) for tokens in given)]

    def label(self, texts: Iterable[Text]) -> Iterator[Labelled]:
        texts, read = tee(texts)
        found = self.model.probabilities({"tokens": text.tokens} for text in read)
        for text, probabilities in zip(texts, found, strict=True):
            labels = probabilities.argmax(1).tolist()
            if self.task == "emphasis":
                labels = [label * is_word(token) for label, token in zip(labels, text.tokens, strict=True)]
            yield Labelled(*text, labels)

    def as_text(self, sentence: Labelled) -> str:
        """Return the compressed sentence, or the sentence with `*stars*` round its emphatic words."""
        return self._written(sentence, sentence.tokens, "*{}*")

    def as_ssml(self, sentences: Iterable[Labelled]) -> Iterator[str]:
        language = quoteattr(self.model.about.get("language") or "en")
        yield f'<speak version="1.1" xmlns="http://www.w3.org/2001/10/synthesis" xml:lang={language}>'
        for sentence in sentences:
            tokens = [escape(clean(token).translate(_NOT_XML)) for token in sentence.tokens]
            yield f"  <s>{self._written(sentence, tokens, '<emphasis>{}</emphasis>')}</s>"
        yield "</speak>"

    def _written(self, sentence: Labelled, tokens: list[str], mark: str) -> str:
        parts, after_cut = [], False
        for token, plain, spaced, label in zip(tokens, *sentence, strict=True):
            if self.task == "emphasis":
                parts.append(" " * spaced + (mark.format(token) if label else token))
            elif label:
                # A word that followed a deleted bracket or dash needs a space of its own.
                parts.append(" " * (spaced or (after_cut and plain[:1].isalnum())) + token)
            after_cut = not label
        return "".join(parts).strip()
