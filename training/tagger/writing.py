"""Write labelled sentences for people, or as SSML for a synthesizer."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple
from xml.sax.saxutils import escape, quoteattr

from corpus.records.examples import is_word
from corpus.text.decoding import clean
from corpus.text.forms import base_language
from training.tagger.inputs import Text

_NOT_XML = dict.fromkeys((0xFFFE, 0xFFFF))
_PROSODY = {
    "moderate": 'pitch="+10%" rate="90%" volume="loud"',
    "strong": 'pitch="+20%" rate="80%" volume="x-loud"',
}
_SEPARATORS = frozenset(",;:–—") | {"--"}
_VOWEL_OPENINGS = ("A", "E", "I", "O", "U")  # of ARPAbet's vowels, and of none of its consonants


class Labelled(NamedTuple):
    """A sentence with what a model says of each token. Only a graded model gives the last two."""

    text: Text
    labels: list[int]
    probabilities: list[float]
    prominence: list[float] | None = None
    strong: list[bool] | None = None

    @property
    def record(self) -> dict[str, Any]:
        record = {"tokens": self.text.tokens, "labels": self.labels, "probabilities": self.probabilities}
        return record | ({} if self.prominence is None else {"prominence": self.prominence})


class _Shown(NamedTuple):
    """A token of the result. The `level` of an emphatic one is empty if the model has no grades."""

    spaced: bool
    text: str
    level: str | None


def as_text(sentence: Labelled, task: str, language: str) -> str:
    """Return the compressed sentence, or the sentence with `*stars*` round its emphatic words."""

    def mark(text: str, level: str) -> str:
        stars = "_" if task == "compression" else "**" if level == "strong" else "*"
        return stars + text + stars

    return _joined(_shown(sentence, task, language), str, mark)


def as_ssml(
    sentences: Iterable[Labelled], task: str, language: str, voice: str | None, prosody: bool
) -> Iterator[str]:
    """Yield the lines of an SSML document. With `prosody`, pitch, rate and volume stand in for emphasis."""

    def mark(text: str, level: str) -> str:
        if prosody:
            return f"<prosody {_PROSODY[level or 'moderate']}>{text}</prosody>"
        return f'<emphasis level="{level}">{text}</emphasis>' if level else f"<emphasis>{text}</emphasis>"

    def safe(text: str) -> str:
        return clean(text).translate(_NOT_XML)

    yield f'<speak version="1.1" xmlns="http://www.w3.org/2001/10/synthesis" xml:lang={quoteattr(language)}>'
    yield from [f"<voice name={quoteattr(safe(voice))}>"] if voice else ()
    for sentence in sentences:
        yield f"  <s>{_joined(_shown(sentence, task, language), lambda text: escape(safe(text)), mark)}</s>"
    yield from ["</voice>"] if voice else ()
    yield "</speak>"


def _joined(tokens: Iterable[_Shown], written: Callable[[str], str], mark: Callable[[str, str], str]) -> str:
    return "".join(
        " " * each.spaced
        + (written(each.text) if each.level is None else mark(written(each.text), each.level))
        for each in tokens
    ).strip()


def _shown(sentence: Labelled, task: str, language: str) -> list[_Shown]:
    if task == "compression":
        return _compressed(sentence.text, sentence.labels, base_language(language) == "en")
    levels = [""] * len(sentence.labels)
    if sentence.strong is not None:
        levels = ["strong" if each else "moderate" for each in sentence.strong]
    tokens = zip(sentence.text.spaced, sentence.text.tokens, levels, sentence.labels, strict=True)
    return [_Shown(spaced, token, level if label else None) for spaced, token, level, label in tokens]


def _compressed(text: Text, labels: list[int], is_english: bool) -> list[_Shown]:
    """Return the kept tokens, and mend what the cuts spoilt: commas left over, a or an, and the capital."""
    shown: list[_Shown] = []
    after_cut = False
    for token, spaced, marked, label in zip(*text, labels, strict=True):
        if (
            label
            and after_cut
            and shown
            and shown[-1].text in _SEPARATORS
            and token in {*_SEPARATORS, *".!?"}
        ):
            shown.pop()
        if not label or (after_cut and not shown and token in _SEPARATORS):
            after_cut = True
            continue
        if is_english and after_cut and is_word(token) and _ends_in_article(shown):
            shown[-1] = shown[-1]._replace(text=_article(shown[-1].text, token))
        # A word that followed a deleted bracket or dash needs a space of its own.
        shown.append(_Shown(spaced or (after_cut and token[:1].isalnum()), token, "" if marked else None))
        after_cut = False
    first = next((place for place, each in enumerate(shown) if is_word(each.text)), None)
    if first is not None and not next(filter(is_word, text.tokens))[0].islower():
        word = shown[first].text
        shown[first] = shown[first]._replace(text=word[0].upper() + word[1:] if word.islower() else word)
    return shown


def _ends_in_article(shown: list[_Shown]) -> bool:
    """A capital A is the article only where it opens the sentence, and not in `Plan A`."""
    opens = sum(is_word(each.text) for each in shown) == 1
    return bool(shown) and (shown[-1].text.lower() if opens else shown[-1].text) in ("a", "an")


def _article(article: str, word: str) -> str:
    """Choose `a` or `an` by the sound that the word starts with, as in `an hour` and `a union`."""
    from corpus.text.lexicon import Lexicon, pronounce
    from corpus.text.sentences import split_sentences

    readings = next(iter(pronounce(split_sentences(word), Lexicon())), ())
    return article[0] + "n" * readings[0].phones[0][0].startswith(_VOWEL_OPENINGS) if readings else article
