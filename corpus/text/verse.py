"""Tell the line breaks of verse, which belong to the text, from those that merely wrap prose."""

import re
from itertools import pairwise

_STANZA = re.compile(r"^.*\S.*(?:\n.*\S.*)+", re.MULTILINE)
_LINE = re.compile(r"\S(?:.*\S)?")
_LETTER = re.compile(r"[^\W\d_]")
_WORD = re.compile(r"[^\W\d_]+")
_MID_SENTENCE = re.compile(r"(?<=[\w,] )[^\W\d_]+")
_MOST = 0.75  # of a stanza's breaks
_FULL = 0.8  # of the width
_TELLING_BREAKS = 3
_USUAL_WIDTH = 72


def verse_breaks(text: str) -> list[int]:
    """Return the offset of each line of verse that follows another in its stanza.

    Lines are verse if most open with a capital, or if most end where the next word would still have fitted.
    A short stanza must show both signs. A sentence cut out of wrapped prose can begin with a short line too,
    so the second of only two lines must also be indented, or open with a word that is plainly no name.
    """
    lengths = sorted(len(line[0]) for line in _LINE.finditer(text)) or [0]
    width = min(lengths[int(_MOST * len(lengths))], _USUAL_WIDTH)  # a few long lines do not move the margin
    within = set(_MID_SENTENCE.findall(text))
    found = []
    for stanza in _STANZA.finditer(text):
        lines = list(_LINE.finditer(text, *stanza.span()))
        pairs = list(pairwise(line[0] for line in lines))
        capitals = sum(_opens_with_a_capital(after) for _, after in pairs)
        reaches = [len(before) + len(after.split()[0]) for before, after in pairs]
        if len(pairs) < _TELLING_BREAKS:
            is_verse = capitals == len(pairs) and max(reaches) < _FULL * _USUAL_WIDTH
        else:
            is_verse = max(capitals, sum(each < _FULL * width for each in reaches)) > _MOST * len(pairs)
        if is_verse and len(pairs) == 1:
            opening = _WORD.findall(lines[1][0])[0]
            is_indented = text[lines[1].start() - 1] != "\n"
            is_verse = is_indented or (opening.lower() in within and opening not in within)
        if is_verse:
            found += [line.start() for line in lines[1:]]
    return found


def _opens_with_a_capital(line: str) -> bool:
    first = _LETTER.search(line)
    return first is not None and first[0].isupper() and not line.isupper()
