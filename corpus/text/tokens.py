"""Cut text into printed words and punctuation marks."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from corpus.limits import MARKS, WORD
from corpus.records.document import Token
from corpus.text.cutoffs import is_cut_off
from corpus.text.forms import is_english
from corpus.text.languages.english.abbreviations import BEFORE_NUMBER, COMMON, TITLES, UNITS

if TYPE_CHECKING:
    from corpus.text.languages.conventions import Conventions

Stretch = tuple[int, int]

# Words that open sentences and are not names: after one, `Dr.` or `U.S.` has ended a sentence.
OPENERS = frozenset(
    """A About After All Also Although An And Are As At Because Before But By Can Did Do Does For From He Her
    Here His How However I If In Is It Its Let Many Meanwhile Most My No Not Now Of Oh On Once One Our She
    Since So Some Still Such That The Their Then There These They This Those Though Thus To Was We Well Were
    What When Where Which While Who Why With Yes Yet You Your""".split()
)

_ELISIONS = frozenset(
    "tis twas twere twill twould twasn tain em im til till cause bout n neath tween twixt un ud ere".split()
)
_DROPPED_LETTER = re.compile(r"(?i)\w*[^\Waeo]in|\w*(?:go|do|see|be)in|o|an|th|t|ol|wi|jus|mos")
_WHOLE_IN = frozenset("within begin cabin cousin chin thin skin tin sin win pin grin ruin latin".split())
_DOTTED = re.compile(r"(?:[^\W\d_]{1,2}\.)+[^\W\d_]")
_FOLLOWING = re.compile(r"\.[\s_\"'“‘(]{0,20}(\w*)(\.?)")
_CLOSING_QUOTE = re.compile(r"(?<=\S)['’](?!\w)")
_UNDERSCORED = re.compile(r"(?<![^\W_])_{1,2}(?=[^\s_])((?:[^_\n]|\n(?![ \t]*\n))+)_")

# A slash is inside a word after a unit, as in `mg/kg`, and in an address. Each looks back from the slash.
_RATE_UNITS = "km cm mm ft kg mg mcg [µμ]g ml mL dl dL mmol mol mEq IU kcal Mb MB kb kB g m".split()
_IN_RATE = "(?:{})(?=[A-Za-z])".format("|".join(rf"(?<=(?<![^\W\d]){unit}/)" for unit in _RATE_UNITS))
_IN_ADDRESS = "(?:{})".format("|".join(rf"(?<=\.{domain}/)" for domain in "com org net edu gov".split()))


@lru_cache(maxsize=32)
def _pattern(marks: str, words: str = "(?!)", joiners: str = "(?!)") -> re.Pattern[str]:
    """`marks` are the combining characters in use, which `\\w` leaves out.

    A language may add patterns for whole `words`, and for `joiners` that stand inside a word.
    """
    run = rf"[^\W_]++(?>(?:[{marks}]++[^\W_]*+)*)"
    return re.compile(
        rf"""(
            (?:https?://|www\.)[^\s<>"“”]{{0,180}}[\w/]
          | {words}
          | (?:[A-Za-z]|Ph)(?>(?:\.[A-Za-z]){{1,20}})(?!\w)
          | (?:(?<![^\s(])[-−](?=[$£€¥]?\d))? (?:(?:US)?[$£€¥₹\#](?=\.?\d))? (?:(?<![^\s($£€])\.(?=\d))?
            {run}
            (?>(?:(?: _?['’‐‑-]_? | _ | (?<=\d)[.,:/–](?=\d) | (?<=[A-Z])&(?=[A-Z]) | /{_IN_RATE}
                 | /{_IN_ADDRESS}(?:[\w./-]{{0,150}}[./])?
                 | {joiners} | [%°]- | @ | \.(?=(?:com|org|net|edu|gov)\b) ){run})*)
            (?:(?<=\d)(?:[%¢]|°[CF]?))?
          | &c\b | °[CF]\b | [&%§] | (?<!\S)[+=×@](?=[ ]\w)
        )
        | \.(?:[ ]?\.){{2,9}} | -{{2,9}} | [—―]{{1,9}} | [^\s_\u200b-\u200f\u2060\ufeff\xad]""",
        re.VERBOSE,
    )


def conventions_of(text: str, language: str, delimited: bool = False) -> "Conventions | None":
    """Return how a text in a language is written, or None for English, whose rules are in this module."""
    if is_english(language):
        return None
    from corpus.text.languages.conventions import Conventions

    return Conventions(text, language, delimited)


class Tokenizer:
    """Tokens of one text. Underscores are markup for emphasis, and belong to no token."""

    def __init__(
        self, text: str, emphasis: Iterable[Stretch] = (), conventions: "Conventions | None" = None
    ) -> None:
        """Without `conventions`, the text is English."""
        self.text, self.conventions = text, conventions
        marks = {c for c in set(text) if unicodedata.category(c)[0] == "M"} | set("\xad\u200c\u200d")
        if conventions:
            marks |= conventions.marks
        self.pattern = _pattern("".join(sorted(marks)), *(conventions.patterns if conventions else ()))
        underscored = [match.span(1) for match in _UNDERSCORED.finditer(text)] if "_" in text else []
        self.emphasis_starts: list[int] = []
        self.emphasis_ends: list[int] = []
        for start, end in sorted([*emphasis, *underscored]):
            if self.emphasis_ends and start <= self.emphasis_ends[-1]:
                self.emphasis_ends[-1] = max(end, self.emphasis_ends[-1])
            elif end > start:
                self.emphasis_starts.append(start)
                self.emphasis_ends.append(end)

    def tokens(self, start: int, end: int) -> Iterator[Token]:
        """The tokens of one paragraph."""
        text, conventions = self.text, self.conventions
        quoting = False  # inside single quotes, where a final apostrophe is probably the closing one
        elided = -1  # where the word starts that owns the apostrophe before it
        taken = start
        marks = 0  # since the last word
        for match in self.pattern.finditer(text, start, end):
            first, last = match.span()
            if last <= taken:
                continue
            if not match.lastindex:
                if text[first] in "'‘’":
                    opens = first == start or text[first - 1].isspace() or text[first - 1] in '"“([—-_'
                    if opens and self._elides(first, end):
                        elided = last
                        continue
                    quoting = opens and text[first] != "’"
                if (marks := marks + 1) <= MARKS.most:
                    yield Token(match[0], first, last, False)
                continue
            word, marks = match[0], 0
            if last < end and text[last] in ".'’":
                if text[last] == ".":
                    last += self._owns_stop(word, first, last, end)
                else:
                    last += not quoting if conventions else _owns_apostrophe(word, quoting)
            elif text.startswith("-", last, end) and not text.startswith("--", last):
                last += is_cut_off(word, text[last + 1 : min(end, last + 100)])
            first -= first == elided
            taken = last
            if conventions and conventions.unspaced:
                yield from self._cut(first, conventions.words_in(text[first:last]))
                continue
            if not self.emphasis_starts and last - first <= WORD.most:
                yield Token(text[first:last], first, last, True)
                continue
            while first < last:
                cut = min(last, first + WORD.most)
                yield Token(text[first:cut], first, cut, True, self._emphasised(first, cut))
                first = cut

    def _cut(self, start: int, pieces: Iterable[str]) -> Iterator[Token]:
        for piece in pieces:
            end = start + len(piece)
            yield Token(piece, start, end, piece[0].isalnum() or piece in "%&", self._emphasised(start, end))
            start = end

    def _emphasised(self, start: int, end: int) -> bool:
        index = bisect_right(self.emphasis_ends, start)
        return index < len(self.emphasis_starts) and self.emphasis_starts[index] < end

    def _elides(self, at: int, end: int) -> bool:
        """Whether the apostrophe stands for dropped letters, as in `'tis` and `'90s`."""
        match = self.pattern.match(self.text, at + 1, min(end, at + 40))
        if not match or not match.lastindex or not match[0][0].isalnum():
            return False
        if self.conventions:  # as in Dutch `'t`; a quotation would be closed
            return self.text[at] == "’" or not _CLOSING_QUOTE.search(self.text, at + 1, min(end, at + 1000))
        word = re.split("['’]", match[0].lower())[0]
        quoted = word != "n" and self.text[match.end() : match.end() + 2].lstrip(",.")[:1] in ("'", "’")
        return self.text[at] == "’" or (
            not quoted and (word in _ELISIONS or re.fullmatch(r"\d\ds?", word) is not None)
        )

    def _owns_stop(self, word: str, first: int, last: int, end: int) -> bool:
        """Whether the full stop after a word is that of an abbreviation or an initial."""
        lower = word.lower()
        if not self.conventions and not (
            len(word) == 1 or "." in word or lower in TITLES or lower in COMMON or lower in BEFORE_NUMBER
        ):
            return False
        following = _FOLLOWING.match(self.text, last, end)
        if following is None or self.text.startswith("...", last) or self.text.startswith(". . .", last):
            return False
        next_word, next_stop = following.groups()
        if self.conventions:
            return self.conventions.abbreviations.owns_stop(word, first, next_word, bool(next_stop))
        if lower in COMMON or _DOTTED.fullmatch(word):
            return lower not in UNITS or not word.istitle() or word == "Ft"  # `6 oz.`, but `the Land of Oz.`
        if lower in TITLES:
            return word[0].isupper() or lower in ("mr", "mrs", "ms", "dr", "st", "prof")
        if lower in BEFORE_NUMBER and (next_word[:1].isdigit() or re.fullmatch("[IVX]{2,}|[VX]", next_word)):
            return True
        if word == "v" or (len(word) == 1 and word.isupper()):
            if len(next_word) == 1 and next_stop and next_word.isupper():
                return True
            if word == "I":  # the pronoun, unless it is in a row of initials
                return re.search(r"\b(?:[A-Z]|Mrs?|Dr)\. $", self.text[max(first - 6, 0) : first]) is not None
            return bool(next_word) and next_word not in OPENERS
        return False


def _owns_apostrophe(word: str, quoting: bool) -> bool:
    """Whether a final apostrophe is the word's own (`boys'`, `travelin'`) and not a closing quote."""
    if not quoting:
        return word[-1] in "sSxz" or word == "n" or _drops_letter(word)
    return _drops_letter(word)


def _drops_letter(word: str) -> bool:
    return len(word) < 30 and word.lower() not in _WHOLE_IN and _DROPPED_LETTER.fullmatch(word) is not None
