"""Words and phrases as people type them, with no pattern syntax."""

import re
import unicodedata

_SYNTAX = r"""\]\[(){}"“”|*+?<>=!\\^"""
_PLAIN = rf"[^\s{_SYNTAX}—…]+"
# A word, and the punctuation after it, which a search passes over.
PLAIN_WORD = re.compile(rf"(?P<word>(?={_PLAIN})[^\s\w{_SYNTAX}]*\w(?:{_PLAIN})?)[\s,;:.!—–…-]*+")
_PROSE = re.compile(r"""[^\]\[(){}"“”|*+<>=\\^]*""")
_PUNCTUATED = re.compile(r"[\w'’-]+[,;:.!?]+")
_REGEX_PART = re.compile(r"\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^]\\])*\]|\s+|.", re.DOTALL)
# Marks that may be a word's own, as in 'tis, #1, Mr., boys', 5% and sp-.
_OWN_FIRST, _OWN_LAST = "'’#-.", ".'’%-"


def is_prose(pattern: str) -> bool:
    """Tell whether a pattern has only words and punctuation, so that a `?` in it asks and does not repeat."""
    return _PROSE.fullmatch(pattern) is not None


def is_punctuated_word(text: str) -> bool:
    return _PUNCTUATED.fullmatch(text) is not None


def spellings(typed: str) -> list[str]:
    """List what a typed word may be in the corpus: bare, or with the marks beside it that can be its own."""
    inside = [place for place, each in enumerate(typed) if unicodedata.category(each)[0] != "P"]
    if not inside:
        return [typed]
    start, stop = inside[0], inside[-1] + 1
    starts = [start, start - 1] if start and typed[start - 1] in _OWN_FIRST else [start]
    stops = [stop, stop + 1] if stop < len(typed) and typed[stop] in _OWN_LAST else [stop]
    return [typed[first:last] for first in starts for last in stops]


def phrases(regex: str) -> list[list[str]]:
    """Split a regular expression into its alternatives, and those at their spaces.

    The list is empty unless each alternative must hold a space, so that none can match an ordinary word.
    """
    alternatives, depth = [[""]], 0
    parts = _REGEX_PART.findall(regex)
    for part, following in zip(parts, [*parts[1:], ""], strict=False):
        depth += (part == "(") - (part == ")")
        if part == "|" and not depth:
            alternatives.append([""])
        elif part.isspace() and not depth and following not in tuple("?*+{"):
            alternatives[-1].append("")
        else:
            alternatives[-1][-1] += part
    found = [list(filter(None, words)) for words in alternatives if len(words) > 1]
    return found if len(found) == len(alternatives) and all(found) else []
