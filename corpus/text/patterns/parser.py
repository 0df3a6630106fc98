"""Parse token patterns in the style of CQL, the Corpus Query Language."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Literal, NamedTuple

from corpus.errors import UsageError
from corpus.limits import PATTERN, PATTERN_NESTING
from corpus.text.patterns.plain import PLAIN_WORD, is_prose, is_punctuated_word, phrases, spellings
from corpus.text.symbols import plain_ipa

ColumnKind = Literal["text", "number", "flag"]
Columns = Mapping[str, ColumnKind]

_LEXEME = re.compile(
    r"""\s*(?:(?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|“[^”]*”)
            |(?P<number>[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d{1,2})?)
            |(?P<name>[^\W\d]\w*)
            |(?P<mark></?[sw]>|%c|!==|[=!<>]=|\S)
            |(?P<end>\Z))""",
    re.VERBOSE | re.DOTALL,
)
_REPEATS: dict[str, tuple[int, int | None]] = {"?": (0, 1), "*": (0, None), "+": (1, None)}
# Each operator as a plain one and whether it is negated.
_OPERATORS = {"=": ("=", False), "!=": ("=", True), "==": ("==", False), "!==": ("==", True)}
_ORDERINGS = {">=": (">=", False), "<": (">=", True), ">": (">", False), "<=": (">", True)}
# The column that text in quotes tests by itself.
_UNNAMED = {"words": "word", "phones": "ipa", "syllables": "ipa"}
_EXAMPLES = {
    "words": 'a word such as very, [word="very"] or []',
    "phones": 'a phone such as [ipa="æ" & stress=1], "n" or []',
    "syllables": "a syllable such as [stress=1] or []",
}
# CQL's closing clause, with the units that it has there. Any other `within` is a word.
_WITHIN = re.compile(r"within(?:\s+(?:s|p|text|doc)|\s*<\w+\s*/?>)\s*;?\s*\Z")
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


@dataclass(frozen=True)
class Test:
    """A comparison of one column with a value.

    On text, `=` takes a regular expression and `==` literal text. A null value fails both the test and its
    negation.
    """

    column: str
    operator: str
    value: str | float | bool
    negated: bool = False
    offset: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Combination:
    """Tests joined by `&` or `|`. An `&` with no parts matches any word."""

    operator: Literal["&", "|"]
    parts: tuple["Condition", ...]


@dataclass(frozen=True)
class Holding:
    """Whether a word holds a match of a pattern of its phones or syllables, which `view` names.

    A word that has none fails both the test and its negation.
    """

    view: str
    node: "Node"
    starts_word: bool
    ends_word: bool
    negated: bool = False


Condition = Test | Combination | Holding
ANY_WORD = Combination("&", ())


@dataclass(frozen=True)
class Choice:
    """One of several sequences."""

    sequences: tuple[tuple["Node", ...], ...]


@dataclass(frozen=True)
class Repeat:
    node: "Node"
    least: int
    most: int | None


Node = Condition | Choice | Repeat


class Pattern(NamedTuple):
    node: Node
    starts_sentence: bool
    ends_sentence: bool
    tests: list[Test]


class PatternError(UsageError):
    """A syntax error, whose message points at its place in the pattern."""

    def __init__(self, pattern: str, offset: int, problem: str) -> None:
        self.column = offset + 1
        start = max(offset - 60, 0)
        excerpt = re.sub(r"\s", " ", pattern[start : offset + 30])
        super().__init__(
            f"column {self.column} of the pattern: {problem}\n  {excerpt}\n  {' ' * (offset - start)}^"
        )


def parse(pattern: str, columns: Columns, below: Mapping[str, Columns] | None = None) -> Pattern:
    """Parse a pattern of words with these `columns`. `below` has the columns of `phones` and `syllables`."""
    PATTERN.check(len(pattern), "the pattern", UsageError)
    if stray := re.search("[\0\ud800-\udfff]", pattern):
        shown = pattern.replace("\0", "?").encode(errors="replace").decode()
        raise PatternError(shown, stray.start(), "this is not a character of UTF-8 text")
    return _Parser(pattern, columns, below or {}).pattern()


def negate(condition: Condition) -> Condition:
    if not isinstance(condition, Combination):
        return replace(condition, negated=not condition.negated)
    return Combination("|" if condition.operator == "&" else "&", tuple(map(negate, condition.parts)))


def _one_of(words: list[str]) -> Condition:
    tests = tuple(Test("word", "==", word) for word in words)
    return tests[0] if len(tests) == 1 else Combination("|", tests)


class _Lexeme(NamedTuple):
    kind: str
    text: str
    offset: int


class _Parser:
    def __init__(self, source: str, columns: Columns, below: Mapping[str, Columns]) -> None:
        self._source, self._columns, self._below = source, columns, below
        self._view, self._is_prose = "words", is_prose(source)
        self._matches = _LEXEME.finditer(source)
        self._next = _Lexeme("start", "", 0)
        self._take()
        self._tests: list[Test] = []

    def pattern(self) -> Pattern:
        node, starts, ends = self._anchored("s", 0)
        if self._accept("within") and not (self._accept("s") or self._accept("<s>")):
            raise self._error("a search is always within s, one sentence")
        self._accept(";")
        if self._next.kind != "end":
            raise self._unexpected('a word such as [word="very"], or the end')
        return Pattern(node, starts, ends, self._tests)

    def _anchored(self, tag: str, depth: int) -> tuple[Choice, bool, bool]:
        """Read alternatives, and whether they must start and end their sentence or word."""
        starts = self._accept(f"<{tag}>")
        node = self._choice(depth)
        last = self._next
        ends = self._accept(f"</{tag}>")
        if (starts or ends) and len(node.sequences) > 1:
            raise self._error(f"beside <{tag}> or </{tag}>, put the alternatives in parentheses", last)
        return node, starts, ends

    def _holding(self, view: str, depth: int) -> Holding:
        of_words, self._columns, self._view = self._columns, self._below[view], view
        holding = Holding(view, *self._anchored("w", self._deeper(depth)))
        self._expect(")")
        self._columns, self._view = of_words, "words"
        return holding

    def _choice(self, depth: int) -> Choice:
        sequences = [self._sequence(depth)]
        while self._accept("|"):
            sequences.append(self._sequence(depth))
        return Choice(tuple(sequences))

    def _sequence(self, depth: int) -> tuple[Node, ...]:
        nodes = [self._repeated(self._item(depth))]
        while self._next.kind == "text" or self._next.text in ("[", "(") or self._at_plain_word():
            nodes.append(self._repeated(self._item(depth)))
        return tuple(nodes)

    def _item(self, depth: int) -> Node:
        node: Node
        if self._at_plain_word():
            return self._plain_word()
        if self._next.kind == "text":
            return self._quoted()
        if self._accept("("):
            node = self._choice(self._deeper(depth))
            self._expect(")")
        elif self._accept("["):
            node = ANY_WORD if self._next.text == "]" else self._combination("|", depth)
            self._expect("]", "&, | or ]")
        else:
            raise self._unexpected(_EXAMPLES[self._view])
        return node

    def _at_plain_word(self) -> bool:
        if self._view != "words" or not PLAIN_WORD.match(self._source, self._next.offset):
            return False
        if self._next.kind == "text":  # in quotes, unless these are the apostrophes of `'tis Ann's`
            after = self._next.offset + len(self._next.text)
            return self._source[after : after + 1].isalnum() and not _WITHIN.match(self._source, after)
        return not (self._next.offset and _WITHIN.match(self._source, self._next.offset))

    def _plain_word(self) -> Condition:
        """Read a plain word, or several with a `|` and no space between them, as in not|never."""
        words, start = [], self._next.offset
        while typed := PLAIN_WORD.match(self._source, start):
            words += spellings(typed["word"])
            self._matches, start = _LEXEME.finditer(self._source, typed.end()), typed.end("word") + 1
            if self._source[start - 1 : start] != "|":
                break
        first = self._take()
        while self._is_prose and self._next.kind == "mark" and not self._at_plain_word():
            self._take()  # punctuation
        if self._next.text in _REPEATS or self._next.text in ("\\", "^"):
            raise self._error(
                'put quotes around a regular expression or a repeated word, as in "walk.*"', first
            )
        if self._next.text in _OPERATORS | _ORDERINGS:
            raise self._error('put brackets around a test, as in [word="very"]', first)
        return _one_of(words)

    def _quoted(self) -> Node:
        """Read text in quotes. With spaces it is a phrase, but still matches a word that has them inside."""
        whole = self._compared(_UNNAMED[self._view], "=", False)
        if self._view != "words" or not (found := phrases(str(whole.value))):
            return whole

        def word(text: str) -> Condition:
            if is_punctuated_word(text):
                return _one_of(spellings(text))
            self._tests.append(replace(whole, value=text))
            return self._tests[-1]

        return Choice(((whole,), *(tuple(map(word, phrase)) for phrase in found)))

    def _repeated(self, node: Node) -> Node:
        if self._next.text in _REPEATS:
            return Repeat(node, *_REPEATS[self._take().text])
        opening = self._next
        if not self._accept("{"):
            return node
        least = 0 if self._next.text == "," else self._count()
        most: int | None = least
        if self._accept(","):
            most = None if self._next.text == "}" else self._count()
        self._expect("}")
        if most is not None and most < max(least, 1):
            raise self._error("the most must be at least 1, and no less than the least", opening)
        return Repeat(node, least, most)

    def _count(self) -> int:
        if not re.fullmatch(r"\d{1,9}", self._next.text):
            raise self._unexpected("a whole number")
        return int(self._take().text)

    def _combination(self, operator: Literal["&", "|"], depth: int) -> Condition:
        parts: list[Condition] = []
        while not parts or self._accept(operator):
            parts.append(self._combination("&", depth) if operator == "|" else self._operand(depth))
        return parts[0] if len(parts) == 1 else Combination(operator, tuple(parts))

    def _operand(self, depth: int) -> Condition:
        if self._accept("!"):
            return negate(self._operand(self._deeper(depth)))
        if self._accept("("):
            condition = self._combination("|", self._deeper(depth))
            self._expect(")", "&, | or )")
            return condition
        if self._next.kind != "name":
            such = "word, level or emphatic" if self._view == "words" else "ipa, stress or duration_s"
            raise self._unexpected(f"a column of {self._view}, such as {such}")
        named = self._take()
        column = named.text.lower()
        below = self._below if self._view == "words" else {}
        if column in below and self._accept("("):
            return self._holding(column, depth)
        if column not in self._columns:
            close = get_close_matches(column, self._columns, 1)
            remedy = f"did you mean {close[0]}?" if close else f"it has {', '.join(self._columns)}"
            if view := next((view for view, names in below.items() if column in names), None):
                remedy = f"test it inside a word, as in [{view}([{column}=...])]"
            raise self._error(f"{self._view} has no column {column}; {remedy}", named)
        kind = self._columns[column]
        operators = _OPERATORS | _ORDERINGS if kind == "number" else _OPERATORS
        if self._next.text in operators:
            return self._compared(column, *operators[self._take().text])
        if kind == "flag" and self._next.text not in _ORDERINGS:
            return Test(column, "=", True)
        raise self._unexpected(f"one of {' '.join(operators)} after {column}")

    def _compared(self, column: str, operator: str, negated: bool) -> Test:
        kind, lexeme = self._columns[column], self._next
        text = lexeme.text[1:-1] if lexeme.kind == "text" else lexeme.text
        if kind == "text":
            if lexeme.kind != "text":
                raise self._unexpected(f'text in quotes, as in {column}="..."')
            value = re.sub(r"\\(.)", r"\1", text) if operator == "==" else text
            if column == "ipa" and self._view != "words":
                value = plain_ipa(value)
            test = Test(column, operator, value, negated, lexeme.offset)
        elif kind == "flag":
            if text.lower() not in _TRUTHS:
                raise self._unexpected("true or false")
            test = Test(column, "=", True, negated == _TRUTHS[text.lower()])
        else:
            number = _LEXEME.fullmatch(text)
            if not (number and number["number"]) or len(text) > 40:
                raise self._unexpected("a number")
            test = Test(column, operator.replace("==", "="), float(text), negated)
        self._take()
        self._accept("%c")
        self._tests.append(test)
        return test

    def _take(self) -> _Lexeme:
        """Return the next lexeme, and read one more.

        Reading them all at once would take quadratic time, since each unclosed quote is searched to the end
        of the pattern.
        """
        taken, match = self._next, next(self._matches)
        kind = match.lastgroup or "end"
        self._next = _Lexeme(kind, match[kind], match.start(kind))
        return taken

    def _accept(self, text: str) -> bool:
        return self._next.text == text and bool(self._take())

    def _expect(self, text: str, wanted: str | None = None) -> None:
        if not self._accept(text):
            raise self._unexpected(wanted or text)

    def _deeper(self, depth: int) -> int:
        if depth >= PATTERN_NESTING.most:
            raise self._error(PATTERN_NESTING.refusal("what is nested here"))
        return depth + 1

    def _unexpected(self, wanted: str) -> PatternError:
        if self._next.text in ('"', "'", "“"):
            return self._error("this quote is never closed")
        return self._error(f"expected {wanted}, found {self._next.text[:20] or 'the end'}")

    def _error(self, problem: str, lexeme: _Lexeme | None = None) -> PatternError:
        return PatternError(self._source, (lexeme or self._next).offset, problem)
