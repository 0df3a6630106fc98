"""HTML and XHTML as the text that a reader sees."""

import re
from collections.abc import Mapping
from html.parser import HTMLParser

from corpus.text.decoding import clean
from corpus.text.tokens import Stretch

_BLOCKS = frozenset(
    """address article aside blockquote body caption center dd div dl dt figcaption figure footer h1 h2 h3 h4
    h5 h6 header hr li main nav ol p pre section table tr ul""".split()
)
_UNSEEN = frozenset({"title", "script", "style", "template", "noscript", "rt", "rp", "svg"})
_VOID = frozenset("area base br col embed hr img input link meta source track wbr".split())
# Page numbers and note marks stand inside sentences, and nobody reads them out.
_FURNITURE = re.compile(r"\b(?:pagebreak|pagenum|pageno|noteref|fnanchor)\b", re.IGNORECASE)
# Classes with these names may also hold real text, so they hide only a mark that stands alone in them.
_COUNTER = (
    r"(?:l|ln|line|v|verse|p|pg|page|para|fn|(?:foot|end)?note)[-_]?(?:num|number|no|nr|ref|mark)|pagebreak"
)
_NUMBERING = re.compile(rf"\b(?:{_COUNTER})\b", re.IGNORECASE)
_INLINE_NUMBERING = re.compile(rf"\b(?:{_COUNTER}|ln|v|verse|page|fn|footnote|reference)\b", re.IGNORECASE)
_NUMERATOR = re.compile(r"<sup>([0-9]{1,5})</sup>(?=[/⁄]|&frasl;)")  # raised, but no mark of a note
_MARK = re.compile(r"[\[({]?(?:(?:[Pp]g|[Pp]age|p)\.? ?)?(?:\d{1,5}|[*†‡§]{1,3})[\])}.]?|\[[A-Za-z]\]")
_AFTER_WORD = re.compile(r"[^\W\d_][a-zß-ÿ]{2}$|[^\W\d_][.,;:!?”’\"')]+$")
_POWER_BASE = re.compile(r"(?:(?<!\d{3})\d|(?<![^\W\d_])(?:[b-zB-HJ-Z]|[ckm]m|ft))$")
_QUOTES = "\"“‘'"
_CAPITALISED = re.compile(r"[“‘]?(?:[A-Z][a-z]|[IO] )")


def _with_initial(initial: str, text: str) -> str:
    """Put the letter of a drawn initial before its text, unless the text already starts with a whole word.

    Many books print the letter as well as its picture.
    """
    if re.match(rf"\s*[{_QUOTES}]?(?:{initial[-1]}|[A-Z][a-z])", text):
        return text
    return initial + (text if initial[-1] in "AIO" else text.lstrip())  # only these are words by themselves


def is_raised_mark(text: str, before: str) -> bool:
    """Tell whether raised text is the mark of a note, and not a power or the ending of `1st`."""
    return bool(_MARK.fullmatch(text)) and not (text.isdigit() and _POWER_BASE.search(before))


def _is_unspoken_mark(text: str, elements: Mapping[str, str], before: str) -> bool:
    """Tell whether `text` is a line, verse or page number, or the mark of a note.

    `elements` maps the tags that open just before it to their classes, and `before` is the text up to them.
    """
    if not elements or "sub" in elements or not _MARK.fullmatch(text):
        return False
    if any(
        (_NUMBERING if tag in _BLOCKS else _INLINE_NUMBERING).search(kinds) for tag, kinds in elements.items()
    ):
        return True
    if "a" in elements and ("sup" in elements or text[0] in "[*†‡"):
        return True
    if "sup" in elements:
        return is_raised_mark(text, before)
    return bool(_AFTER_WORD.search(before))


class VisibleText(HTMLParser):
    """Collects the text of the pages it is fed, with a blank line between blocks."""

    def __init__(self) -> None:
        super().__init__()
        self.emphasis: list[Stretch] = []
        self._pieces: list[str] = []
        self._length = 0
        self._gap = ""  # the white space that is owed before the next text
        self._initial = ""  # a chapter's first letter, drawn, until the text after it is seen
        self._italic = 0
        self._preformatted = False
        self._hidden: list[str] = []  # the tag that hides the text, once for each level that it nests
        self._opened: dict[str, str] = {}  # the tags that have opened since the last text, and their classes
        self._skipped = False  # something unspoken was left out since the last text
        self._lone_number = False  # the last text was a number in an element of its own

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def add_page(self, markup: str) -> None:
        # As in a browser, `<![...>` is a comment and an unfinished last tag is dropped. Left to itself, the
        # parser raises on the first and takes quadratic time over the second.
        self.feed(_NUMERATOR.sub(r"\1", markup.replace("<![", "<!-[")) + "<p>")
        self.reset()
        self._gap, self._initial, self._italic, self._hidden = "\n\n", "", 0, []
        self._opened = {}

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self._hidden:
            if tag == self._hidden[0]:
                self._hidden.append(tag)
            return
        kinds = " ".join(value or "" for name, value in attrs if name in ("class", "epub:type", "role"))
        if tag not in _VOID and (
            tag in _UNSEEN or (tag in ("span", "a", "sup") and _FURNITURE.search(kinds))
        ):
            self._hidden.append(tag)
            self._skipped = True
        elif tag not in _VOID:
            self._opened[tag] = kinds
        self._italic += tag in ("i", "em")
        self._preformatted |= tag == "pre"
        self._separate(tag)
        if tag == "img" and re.fullmatch(f"[{_QUOTES}]?[A-Z]", initial := dict(attrs).get("alt") or ""):
            self._initial = initial
        if tag == "br":
            self._gap = "\n\n" if "\n" in self._gap else "\n"

    def handle_endtag(self, tag: str) -> None:
        if self._hidden:
            if tag == self._hidden[0]:
                self._hidden.pop()
            return
        self._opened.pop(tag, None)
        if tag in ("i", "em"):
            self._italic = max(self._italic - 1, 0)
        if tag == "pre":
            self._preformatted = False
        self._separate(tag)

    def _separate(self, tag: str) -> None:
        if tag in _BLOCKS:
            self._gap = "\n\n"
        elif tag in ("td", "th"):
            self._gap = self._gap or " "

    def handle_data(self, data: str) -> None:
        if self._hidden or not (data := clean(data)):
            return
        if self._initial and not data.isspace():
            data, self._initial = _with_initial(self._initial, data), ""
        if data[0].isspace():
            self._gap = self._gap or " "
        words = data.strip() if self._preformatted else " ".join(data.split())
        if not words:
            return
        before = "".join(self._pieces[-3:])[-20:] + self._gap
        if _is_unspoken_mark(words, self._opened, before):
            self._skipped = True
        else:
            self._append(words, before)
        self._opened = {}
        if data[-1].isspace():
            self._gap = self._gap or " "

    def _append(self, words: str, before: str) -> None:
        if not self._gap and _CAPITALISED.match(words):
            if self._lone_number:  # a verse number that only its style sets apart from its first word
                self._take_back_number()
            elif self._skipped and not before[-1:].isupper() and before[-1:] not in f"{_QUOTES}([":
                self._gap = " "
        piece = self._gap + words if self._pieces else words
        self._pieces.append(piece)
        self._length += len(piece)
        self._lone_number = bool(self._opened) and words.isdigit() and not before[-1:].isalnum()
        self._gap, self._skipped = "", False
        if self._italic:
            self.emphasis.append((self._length - len(words), self._length))

    def _take_back_number(self) -> None:
        piece = self._pieces.pop()
        self._length -= len(piece)
        self._gap = piece[: -len(piece.lstrip())]
        if self.emphasis and self.emphasis[-1][1] > self._length:
            self.emphasis.pop()
