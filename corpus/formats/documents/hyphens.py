"""Join the words that a typesetter broke at the ends of lines."""

import re
from collections.abc import Container

from corpus.text.edits import Edited, TextEdit

# Text that was copied out of a PDF may have a space where the line ended.
_BREAK = re.compile(r"[-‐](?<=[^\W\d_].)(?:[ \t]{0,9}(?P<line>\n)[ \t]{0,40}| )(?P<tail>[^\W\d_]{1,40})")
_HEAD = re.compile(r"[^\W\d_]+$")
_ENDINGS = frozenset(
    "ing ings ed er ers es est ly al ance ence ent ment ness less ful ous tion ble ty ter".split()
)
_SUSPENDED = frozenset("and or to und oder bis et ou en of og och".split())  # `pre- and post-war`


def find_broken_words(text: str, english: bool, transcript: bool) -> list[TextEdit]:
    """List the edits that make `peeling` of `peel-` and `ing`, and `living-room` of `living-` and `room`.

    The rest of the text says which spelling is meant, and for English the dictionary does too. A word that
    the speaker cut off, as in `sp- spray`, is left as it is.
    """
    breaks = [
        (match, before[0].lower(), match["tail"].lower())
        for match in _BREAK.finditer(text)
        if (before := _HEAD.search(text[max(match.start() - 40, 0) : match.start()]))
        and (match["tail"].islower() or (match["line"] and (before[0] + match["tail"]).isupper()))
    ]
    if not breaks:
        return []
    unbroken = Edited(text, (TextEdit(m.start() - len(head), m.end(), " ") for m, head, _ in breaks)).text
    whole = set(re.findall(r"[^\W\d_]+(?:-[^\W\d_]+)*", unbroken.lower()))
    listed: Container[str] = ()
    if english:
        from corpus.text.languages.english import dictionary

        listed = dictionary.entries()

    def is_word(word: str) -> bool:
        return word in whole or word in listed

    def is_part(head: str, tail: str) -> bool:
        """Tell whether the two are plainly the parts of one word."""
        if tail.startswith(head) and (transcript or head + tail not in listed):
            return False
        return is_word(head + tail) and (
            tail in _ENDINGS or not is_word(tail) or not (transcript or is_word(head))
        )

    typeset = not transcript and sum(is_part(head, tail) for _, head, tail in breaks) > 1
    edits = []
    for match, head, tail in breaks:
        start, end = match.start(), match.start("tail")
        hyphenated = f"{head}-{tail}" in whole and head + tail not in whole
        if not match["line"]:
            if is_part(head, tail) or (typeset and head + tail in whole and tail not in _SUSPENDED):
                edits.append(TextEdit(start, end))
        elif not hyphenated and (
            is_part(head, tail) or head + tail in whole or (typeset and head + tail in listed)
        ):
            edits.append(TextEdit(start, end))
        elif tail in _SUSPENDED or tail.startswith(head) or (transcript and not is_word(head)):
            continue
        elif not hyphenated and typeset and not (is_word(head) and is_word(tail) and tail not in _ENDINGS):
            edits.append(TextEdit(start, end))
        else:
            edits.append(TextEdit(start + 1, end))
    return edits
