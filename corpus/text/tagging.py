"""Part of speech and lemma from spaCy, frequency from wordfreq, and which mention of its lemma a word is."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from corpus.errors import EmphoraError
from corpus.records.pieces import Piece
from corpus.support.extras import require
from corpus.text.forms import base_language, lowercase

TAGS_VERSION = 1
_UNUSED = ("parser", "senter", "ner")
_OPEN_CLASSES = frozenset({"NOUN", "PROPN", "VERB", "ADJ", "ADV", "NUM"})


class Tags(NamedTuple):
    """What is known of one word. The fields are the layer's columns."""

    pos: str | None
    pos_fine: str | None
    lemma: str | None
    frequency: float | None
    mention: str | None
    mention_number: int | None


class _Grammar(NamedTuple):
    pos: str | None = None
    pos_fine: str | None = None
    lemma: str | None = None


@cache
def load_tagger(name: str, unused: tuple[str, ...] = _UNUSED) -> Any:
    """Load a spaCy pipeline, given as a package or a folder, without its `unused` parts."""
    require("tags")
    import spacy

    try:
        pipeline = spacy.load(name, exclude=unused)
    except OSError:
        raise EmphoraError(
            f"the spaCy model {name} is not installed; run `python -m spacy download {name}`"
        ) from None
    if not {"tagger", "morphologizer"} & set(pipeline.pipe_names):
        raise EmphoraError(
            f"the spaCy model {name} gives no tags; choose one that does, as en_core_web_sm does"
        )
    return pipeline


def installed_tagger(language: str) -> str:
    """Name the installed spaCy model of a language. Of several, take the small one, which is the fastest."""
    require("tags")
    from spacy.util import get_installed_models

    code = base_language(language)
    names = [name for name in get_installed_models() if name.startswith(f"{code}_core_")]
    if not names:
        usual = f"{code}_core_{'web' if code in ('en', 'zh') else 'news'}_sm"
        raise EmphoraError(
            f"no spaCy model for the language {code} is installed. Run `python -m spacy download {usual}` "
            "if spaCy has one, or give --tagger none for frequency and mention alone."
        )
    return str(min(names, key=lambda name: (not name.endswith("_sm"), name)))


def tag_words(
    sentences: Sequence[Sequence[Piece]], spoken: Sequence[bool], language: str, tagger: str | None
) -> list[Tags]:
    """Tag each word of a passage. Only the words that were `spoken` count as mentions."""
    words = [piece.text for sentence in sentences for piece in sentence if piece.word is not None]
    grammar = _parse(sentences, tagger) if tagger else [_Grammar()] * len(words)
    heard: Counter[str] = Counter()
    tags = []
    for word, parsed, is_spoken in zip(words, grammar, spoken, strict=True):
        form = lowercase(word)
        heard[lemma := parsed.lemma or form] += is_spoken
        mention = ("first" if heard[lemma] == 1 else "repeated", heard[lemma]) if is_spoken else (None, None)
        tags.append(Tags(*parsed, _frequency(form, base_language(language)), *mention))
    return tags


def _parse(sentences: Sequence[Sequence[Piece]], tagger: str) -> Iterator[_Grammar]:
    texts = ["".join(piece.space + piece.text for piece in sentence) for sentence in sentences]
    # Many transcripts are all in capitals, which a tagger takes for names.
    cased = (text.lower() if text.isupper() and len(text.lower()) == len(text) else text for text in texts)
    for sentence, parsed in zip(sentences, load_tagger(tagger).pipe(cased), strict=True):
        end = 0
        for piece in sentence:
            end += len(piece.space + piece.text)
            if piece.word is not None:
                yield _of_word(parsed.char_span(end - len(piece.text), end, alignment_mode="expand"))


def _of_word(span: Any) -> _Grammar:
    """Join what spaCy splits. The last part of an open class speaks for the word, or else the first part."""
    parts = [token for token in span if not token.is_punct] or list(span)
    open_class = [token for token in parts if token.pos_ in _OPEN_CLASSES]
    head = open_class[-1] if open_class else parts[0]
    # A compound's lemma keeps its first parts, and an elided article's does not.
    is_compound = any(token.text == "-" for token in span)
    lemma = (
        "".join(each.lemma_ if each == span[-1] else each.text for each in span)
        if is_compound
        else head.lemma_
    )
    fine = "+".join(token.tag_ for token in parts if token.tag_)
    return _Grammar(head.pos_ or None, fine or None, lowercase(lemma) or None)


def _frequency(word: str, language: str) -> float | None:
    from wordfreq import zipf_frequency

    return (zipf_frequency(word, language) or None) if _has_frequencies(language) else None


@cache
def _has_frequencies(language: str) -> bool:
    """wordfreq would otherwise answer from the nearest language that it has."""
    from wordfreq import available_languages, zipf_frequency

    if {"no": "nb", "hr": "sh", "sr": "sh", "bs": "sh", "tl": "fil"}.get(
        language, language
    ) not in available_languages():
        return False
    try:
        zipf_frequency("a", language)
    except ImportError as error:
        raise EmphoraError(
            f"word frequencies in the language {language} need the package {error.name}; "
            "run `pip install 'wordfreq[cjk]'`"
        ) from None
    return True
