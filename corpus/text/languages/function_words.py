"""The commonest words of some sixty languages, from the Stopwords ISO collection."""

from functools import cache

from corpus.text.forms import base_language

_LISTED_AS = {"nb": "no", "nn": "no", "bs": "hr", "sr": "hr", "sh": "hr", "fil": "tl", "cmn": "zh"}


def listed_languages() -> list[str]:
    import stopwordsiso

    return sorted(stopwordsiso.langs())


@cache
def function_words(code: str) -> frozenset[str]:
    """Return a language's commonest words in lower case, or none if it has no list."""
    import stopwordsiso

    base = base_language(code)
    return frozenset(stopwordsiso.stopwords(_LISTED_AS.get(base, base)))
