"""HTML and XHTML as the text that a reader sees."""

import re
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
_FURNITURE = re.compile(r"\b(?:pagebreak|pagenum|pageno|noteref|fnanchor)\b")
_QUOTES = "\"“‘'"


def _with_initial(initial: str, text: str) -> str:
    """Many books print the letter as well, for those who see no pictures. Nor does `The` lack a letter."""
    if re.match(rf"\s*[{_QUOTES}]?(?:{initial[-1]}|[A-Z][a-z])", text):
        return text
    return initial + (text if initial[-1] in "AIO" else text.lstrip())  # only these are words by themselves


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

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def add_page(self, markup: str) -> None:
        # As in a browser, `<![...>` is a comment and an unfinished last tag is dropped. Left to itself, the
        # parser raises on the first and takes quadratic time over the second.
        self.feed(markup.replace("<![", "<!-[") + "<p>")
        self.reset()
        self._gap, self._initial, self._italic, self._hidden = "\n\n", "", 0, []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self._hidden:
            if tag == self._hidden[0]:
                self._hidden.append(tag)
            return
        kinds = " ".join(value or "" for name, value in attrs if name in ("class", "epub:type", "role"))
        if tag not in _VOID and (tag in _UNSEEN or (tag in ("span", "a") and _FURNITURE.search(kinds))):
            self._hidden.append(tag)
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
        if words:
            piece = self._gap + words if self._pieces else words
            self._pieces.append(piece)
            self._length += len(piece)
            self._gap = " " if data[-1].isspace() else ""
            if self._italic:
                self.emphasis.append((self._length - len(words), self._length))
