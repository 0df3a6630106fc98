"""How a text in any language but English is written: what is one word, and what ends a sentence."""

import re
from collections.abc import Iterator

from corpus.limits import WORD
from corpus.text.forms import base_language
from corpus.text.ipa import is_in_ipa
from corpus.text.languages import cldr
from corpus.text.languages.abbreviations import DOTTED, Abbreviations
from corpus.text.languages.unspaced import unspaced

_TONE_MARK = re.compile("[\u02c2-\u02ff\ua700-\ua721]")
# Catalan `l·l`, Hebrew acronyms, and the endings of Finnish `EU:n`.
_JOINERS = r"[·‿׳״] | (?<=[א-ת])\" | (?<=[A-Z\d]):(?=[a-zäö])"
_SPACED_NUMBER = r"[1-9]\d{{0,2}}(?:[{}\xa0\u202f\u2009]\d{{3}}){{1,4}}(?:,\d+)?(?!\w)"


class Conventions:
    """Those of one text. If it is `delimited`, as an alignment's labels are, spaces part its words."""

    def __init__(self, text: str, code: str, delimited: bool = False) -> None:
        self.abbreviations = Abbreviations(text, code)
        self.stops = (";", "\u037e") if base_language(code) in ("el", "grc") else ()  # the question mark
        self.marks = set(_TONE_MARK.findall(text))
        known = unspaced(code)
        self.unspaced = known if known and not delimited and known.needs_cutting(text) else None
        words = ["[€$£¥₹‰](?!\\.?\\d)"]
        if is_in_ipa(text, code):
            self.patterns = "(?!)", _JOINERS + " | [.:]"  # breaks between syllables, and length
            return
        if not known:
            words.append(rf"{DOTTED.pattern}(?=\.)")
        if not delimited:
            words.append(_SPACED_NUMBER.format(" " * cldr.groups_digits_by_spaces(code)))
        self.patterns = " | ".join(words), _JOINERS

    def words_in(self, run: str) -> Iterator[str]:
        """Cut a run of letters without spaces into its words."""
        assert self.unspaced is not None
        for word in self.unspaced.cut(run) if self.unspaced.run.search(run) else [run]:
            yield from (word[at : at + WORD.most] for at in range(0, len(word), WORD.most))
