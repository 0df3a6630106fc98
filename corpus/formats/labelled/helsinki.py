"""The Helsinki Prosody Corpus: a `<file>` line, and then a word and its prominence class on each line."""

from corpus.errors import EmphoraError
from corpus.records.examples import LabelledSentence, LabelledText, parse_label

OPENING = "<file>"


def parse_helsinki(text: str, name: object) -> LabelledText:
    """Read the classes 0, 1 and 2. A sentence's document is its speaker, so that splits share no speaker."""
    sentences: list[LabelledSentence] = []
    for number, line in enumerate(text.split("\n"), 1):
        if not (cells := line.split()):
            continue
        try:
            if len(cells) < 2:
                raise ValueError(f"{cells[0][:30]!r} has no second column")
            if cells[0] == OPENING:
                sentences.append(LabelledSentence([], [], document=cells[1].partition("_")[0]))
            else:
                sentences[-1].labels.append(parse_label(cells[1]))
                sentences[-1].tokens.append(cells[0])
        except ValueError as error:
            raise EmphoraError(f"{name}, line {number}: {error}") from None
    return LabelledText("tagging", [each for each in sentences if each.tokens])
